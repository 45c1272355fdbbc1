//! The page's files, which are built into the program. They hold no data, so they need no secret.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

/// Each of these paths gets the same page, whose script then looks at the path.
const SCREENS: [&str; 6] = ["/", "/board", "/list", "/item", "/what-if", "/actors"];
const PAGE: &str = include_str!("page/index.html");
const FILES: &[(&str, &str)] = embedded![
    "actions.js",
    "api.js",
    "choice.js",
    "choice-form.js",
    "console.css",
    "dom.js",
    "format.js",
    "icon.svg",
    "main.js",
    "parts.js",
    "rates.js",
    "review.js",
    "scores.js",
    "screens/actors.js",
    "screens/board.js",
    "screens/boards.js",
    "screens/item.js",
    "screens/list.js",
    "screens/what-if.js",
    "why.js",
];

pub fn routes<State: Clone + Send + Sync + 'static>() -> Router<State> {
    let files = SCREENS.map(|path| (path, PAGE)).into_iter().chain(FILES.iter().copied());
    files.fold(Router::new(), |router, (path, text)| router.route(path, get(([(CONTENT_TYPE, kind(path))], text))))
}

fn kind(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}
