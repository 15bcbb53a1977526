fn main() -> std::process::ExitCode {
    rivals::process::run_keeper_if_asked();
    rivals::cli::main()
}
