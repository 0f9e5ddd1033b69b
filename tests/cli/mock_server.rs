//! A small Battlesnake server on loopback, and the other end of HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use snake_arena::agents::battlesnake::safe_move;

/// The first line and the body of the next message, unless the connection has ended.
pub fn read_message(stream: &mut BufReader<TcpStream>) -> Option<(String, String)> {
    let head: Vec<_> =
        stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).ok()?;
    Some((head.first()?.clone(), String::from_utf8(body).unwrap()))
}

#[derive(Default)]
pub struct Seen {
    /// The target and the body of each POST.
    pub posts: Mutex<Vec<(String, Value)>>,
    pub connections: AtomicUsize,
    under_way: AtomicUsize,
    pub most_at_once: AtomicUsize,
}

/// A safe move, in the platform's capitals.
pub fn safely(request: &Value) -> String {
    json!({"move": safe_move(&request.to_string().parse().unwrap()).to_string().to_uppercase(), "shout": "hi"}).to_string()
}

/// Answers `GET` with `about` and each move by `choose`, for as long as the tests run.
pub fn serve_on(
    listener: TcpListener,
    about: &'static str,
    choose: fn(&Value) -> String,
) -> Arc<Seen> {
    let seen = Arc::new(Seen::default());
    let shared = seen.clone();
    let converse = move |stream: TcpStream, seen: Arc<Seen>| {
        let mut stream = BufReader::new(stream);
        while let Some((line, body)) = read_message(&mut stream) {
            seen.most_at_once.fetch_max(seen.under_way.fetch_add(1, SeqCst) + 1, SeqCst);
            let (target, request) = (
                line.split(' ').nth(1).unwrap(),
                serde_json::from_str(&body).unwrap_or(Value::Null),
            );
            let answer = if target.contains("/move") { choose(&request) } else { about.into() };
            seen.posts
                .lock()
                .unwrap()
                .extend(line.starts_with("POST").then(|| (target.into(), request)));
            seen.under_way.fetch_sub(1, SeqCst);
            let message =
                format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{answer}", answer.len());
            _ = stream.get_mut().write_all(message.as_bytes());
        }
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let seen = shared.clone();
            seen.connections.fetch_add(1, SeqCst);
            std::thread::spawn(move || converse(stream, seen));
        }
    });
    seen
}

pub const ABOUT: &str = r#"{"apiversion": "1"}"#;

pub fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub fn server(choose: fn(&Value) -> String) -> (String, Arc<Seen>) {
    let (listener, url) = listener();
    (url, serve_on(listener, ABOUT, choose))
}
