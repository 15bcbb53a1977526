//! The screens.

pub enum Start {
    Home,
    Mission(crate::engine::Session),
}

pub fn run(_: crate::git::Repo, _: Start, _: crate::engine::Options) -> anyhow::Result<()> {
    anyhow::bail!("this build has no TUI; use --headless")
}
