fn main() {
    rivals::process::run_keeper_if_asked();
}
