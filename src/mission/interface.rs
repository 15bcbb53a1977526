//! Tells work on a web interface from other work, and says what its rivals would lack.

use super::Mission;

const EXTENSIONS: [&str; 16] = [
    "astro", "css", "ejs", "erb", "hbs", "heex", "htm", "html", "jsx", "less", "razor", "sass", "scss", "svelte",
    "tsx", "vue",
];
/// A plan may give only the folder.
const FOLDERS: [&str; 6] = ["components", "frontend", "pages", "public", "web", "www"];

pub fn is_user_interface(path: &str) -> bool {
    match path.strip_suffix('/') {
        Some(folder) => folder.split('/').any(|name| FOLDERS.contains(&name)),
        None => path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension)),
    }
}

impl Mission {
    /// What the rivals of the latest plan's work on a user interface will lack. Empty if it has none, or nothing is lacking.
    pub fn ui_work_lacks(&self) -> String {
        let items = self
            .latest_plan()
            .into_iter()
            .flat_map(|plan| &plan.items)
            .filter(|item| item.scope().any(is_user_interface));
        let items: Vec<&str> = items.map(|item| &*item.id).collect();
        let app = "No app is configured or detected. Unless the work adds one that can be detected, Amy and Stockwell \
                   must start it themselves; set `[app] start`.";
        let browser = "No browser was found, so Amy and Stockwell cannot see the pages. Install Chromium or Chrome, or set \
                       `[app] browser`.";
        let lacking: Vec<&str> = [(!self.rules.has_app).then_some(app), (!self.rules.has_browser).then_some(browser)]
            .into_iter()
            .flatten()
            .collect();
        match items.is_empty() || lacking.is_empty() {
            true => String::new(),
            false => format!("This plan has work on a user interface ({}).\n{}", items.join(", "), lacking.join("\n")),
        }
    }
}
