//! The web API, for the open internet. One thread does all reading and writing, and never thinks.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use serde_json::{Value, json};
use snake_agents::battlesnake::safe_move;
use snake_env::Error;
use snake_env::battlesnake::api::Request;
use snake_env::input::decode_text;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{sleep, timeout, timeout_at};

use super::mover::Mover;

/// A connection is closed if its next request's head, or the body, takes longer than this.
const PATIENCE: Duration = Duration::from_secs(10);
/// Below the usual limit on open files, and few enough that their bodies fit in memory.
const MAX_CONNECTIONS: usize = 200;
const TICK: Duration = Duration::from_millis(50);

type Refusal = (StatusCode, String);

struct Connection {
    task: JoinHandle<()>,
    /// Whether it has asked for a move.
    plays: Arc<AtomicBool>,
}

pub(super) fn run(
    listener: std::net::TcpListener,
    mover: Arc<Mover>,
    should_stop: impl Fn() -> bool,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_CONNECTIONS)
        .build()?;
    runtime.block_on(async {
        let (listener, shutdown) =
            (tokio::net::TcpListener::from_std(listener)?, GracefulShutdown::new());
        let mut connections = Vec::<Connection>::new();
        while !should_stop() {
            let Ok(accepted) = timeout(TICK, listener.accept()).await else { continue };
            connections.retain(|connection| !connection.task.is_finished());
            // The oldest one that plays no game makes room.
            if connections.len() >= MAX_CONNECTIONS || accepted.is_err() && !connections.is_empty()
            {
                let idle =
                    connections.iter().position(|connection| !connection.plays.load(Relaxed));
                connections.remove(idle.unwrap_or(0)).task.abort();
            }
            let Ok((stream, _)) = accepted else {
                sleep(Duration::from_millis(1)).await;
                continue;
            };
            _ = stream.set_nodelay(true);
            let plays = Arc::new(AtomicBool::new(false));
            let shared = (mover.clone(), plays.clone());
            let service = hyper::service::service_fn(move |request| {
                respond(request, shared.0.clone(), shared.1.clone())
            });
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(PATIENCE)
                .half_close(true)
                .serve_connection(TokioIo::new(stream), service);
            let connection = shutdown.watch(connection);
            connections
                .push(Connection { task: tokio::spawn(async { _ = connection.await }), plays });
            // A flood of new connections must not starve those that are open.
            tokio::task::yield_now().await;
        }
        drop(listener);
        let idle = connections.iter().filter(|connection| !connection.plays.load(Relaxed));
        sleep(TICK).await;
        idle.for_each(|connection| connection.task.abort());
        _ = timeout(PATIENCE, shutdown.shutdown()).await;
        Ok(())
    })
}

async fn respond(
    request: hyper::Request<Incoming>,
    mover: Arc<Mover>,
    plays: Arc<AtomicBool>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (status, body) = match answer(request, mover, &plays).await {
        Ok(body) => (StatusCode::OK, body),
        Err((status, problem)) => (status, json!({ "error": problem })),
    };
    let mut response = Response::new(Full::from(body.to_string()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

async fn answer(
    request: hyper::Request<Incoming>,
    mover: Arc<Mover>,
    plays: &AtomicBool,
) -> Result<Value, Refusal> {
    let (arrival, (head, body)) = (Instant::now(), request.into_parts());
    // A proxy may leave a path of its own in front.
    match (&head.method, head.uri.path().rsplit('/').next().unwrap_or_default()) {
        (&Method::GET | &Method::HEAD, "") => {
            let mut about = json!(mover.serving.appearance);
            (about["apiversion"], about["version"]) = ("1".into(), crate::VERSION.into());
            Ok(about)
        }
        (&Method::POST, "start" | "end") => {
            let bytes = read(body).await?;
            off_thread(move || {
                serde_json::from_slice::<Request>(&bytes).map(|_| json!({})).map_err(bad)
            })
            .await
        }
        (&Method::POST, "move") => {
            let bytes = read(body).await?;
            let parse = move || {
                let request: Request = decode_text(&bytes)?.parse()?;
                request.find(None).map(|_| (safe_move(&request), request))
            };
            let (fallback, request) = off_thread(move || parse().map_err(bad::<Error>)).await?;
            plays.store(true, Relaxed);
            let (deadline, thinker) = (arrival + mover.time_for(&request), mover.clone());
            let thought = spawn_blocking(move || thinker.choose(&request, deadline));
            // The timer may be a millisecond late.
            let direction =
                match timeout_at((deadline - Duration::from_millis(1)).into(), thought).await {
                    Ok(Ok(direction)) => direction,
                    _ => {
                        mover.note("the agent gave no move in time, so a safe one was sent".into());
                        fallback
                    }
                };
            Ok(json!({ "move": direction.to_string() }))
        }
        (_, "" | "start" | "move" | "end") => {
            Err((StatusCode::METHOD_NOT_ALLOWED, "use GET for /, and POST for the rest".into()))
        }
        _ => Err((StatusCode::NOT_FOUND, "there are only /, /start, /move and /end".into())),
    }
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB".into());
    if body.size_hint().lower() > Request::MAX_BYTES as u64 {
        return Err(too_large());
    }
    match timeout(PATIENCE, Limited::new(body, Request::MAX_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(cause)) => Err(bad(cause)),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the body took too long".into())),
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    spawn_blocking(work)
        .await
        .map_err(|cause| (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?
}

fn bad<E: ToString>(cause: E) -> Refusal {
    (StatusCode::BAD_REQUEST, cause.to_string().chars().take(300).collect())
}
