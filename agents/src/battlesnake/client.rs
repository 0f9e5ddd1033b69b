//! HTTP to one Battlesnake server.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use snake_env::Error;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

const MAX_ANSWER_BYTES: u64 = 1 << 20;
/// A late answer is awaited for this much longer. Otherwise it would keep the server busy, and make
/// the next one late too.
const GRACE: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(50);

pub(super) struct Client {
    /// The URL before and after the name of a request.
    stem: String,
    query: String,
    http: ureq::Agent,
    queue: Arc<Queue>,
    at_once: usize,
    pub(super) timeout: Duration,
}

/// Why a request brought no JSON.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("does not answer ({0})")]
    Absent(String),
    #[error("{0}")]
    Bad(String),
}

impl Client {
    pub(super) fn new(url: &str, timeout: Duration, at_once: usize) -> Result<Self, Error> {
        let no_url = || Error::Invalid("is no URL; write one such as http://127.0.0.1:8000".into());
        let uri: Uri = url.parse().map_err(|_| no_url())?;
        let ((scheme, authority), host) =
            uri.scheme().zip(uri.authority()).zip(uri.host()).ok_or_else(no_url)?;
        let is_local = host.eq_ignore_ascii_case("localhost")
            || host
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(at_once)
            .max_idle_connections_per_host(at_once)
            .timeout_global(Some(timeout + GRACE))
            .user_agent(concat!("snake-arena/", env!("CARGO_PKG_VERSION")))
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Ok(Self {
            stem: format!("{scheme}://{authority}{}/", uri.path().trim_end_matches('/')),
            query: uri.query().map(|query| format!("?{query}")).unwrap_or_default(),
            http: config.build().into(),
            queue: Queue::of(if is_local { "localhost" } else { host }, uri.port_u16()),
            at_once,
            timeout,
        })
    }

    /// Waits up to `patience` for the server to listen, and checks that it is one of Battlesnake.
    pub(super) fn greet(&self, patience: Duration) -> Result<(), Error> {
        let began = Instant::now();
        let answer = loop {
            let request =
                self.http.get(self.url("")).config().timeout_global(Some(patience)).build();
            match read(request.call()) {
                Err(Failure::Absent(_)) if began.elapsed() < patience => std::thread::sleep(RETRY),
                answer => break answer,
            }
        };
        Err(Error::Invalid(match answer {
            Ok(about) if about["apiversion"] == "1" || about["apiversion"] == 1 => return Ok(()),
            Ok(_) => {
                "answers `GET /` without `\"apiversion\": \"1\"`, so it is no Battlesnake server"
                    .into()
            }
            Err(Failure::Bad(what)) if what.contains("certificate") => {
                format!(
                    "{what}; to trust a certificate of your own, make it with CA:FALSE and name it in SSL_CERT_FILE"
                )
            }
            Err(Failure::Bad(what)) => {
                format!("is no Battlesnake server: asked `GET /`, it {what}; check the URL")
            }
            Err(absent) => {
                format!("{absent} after {patience:?}; start it, or allow more --start-time")
            }
        }))
    }

    /// The answer to a request, and the time that it took, not counting its wait for our other games.
    pub(super) fn post(&self, name: &str, body: &[u8]) -> (Result<Value, Failure>, Duration) {
        self.queue.in_turn(self.at_once, || {
            let began = Instant::now();
            let answer =
                read(self.http.post(self.url(name)).content_type("application/json").send(body));
            (answer, began.elapsed())
        })
    }

    fn url(&self, name: &str) -> String {
        format!("{}{name}{}", self.stem, self.query)
    }
}

fn read(response: Result<Response<ureq::Body>, ureq::Error>) -> Result<Value, Failure> {
    let failure = |cause| match cause {
        ureq::Error::Io(cause) if cause.kind() == ErrorKind::ConnectionRefused => {
            Failure::Absent(cause.to_string())
        }
        ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => {
            Failure::Absent(cause.to_string())
        }
        ureq::Error::Timeout(_) => Failure::Bad("gave no answer".into()),
        cause => Failure::Bad(format!("failed ({cause})")),
    };
    let mut response = response.map_err(failure)?;
    // The body is read in any case, so that the connection can be used again.
    let body =
        response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(failure)?;
    match response.status().as_u16() {
        200 => serde_json::from_slice(&body)
            .map_err(|_| Failure::Bad("answered with something other than JSON".into())),
        status => Err(Failure::Bad(format!("answered with status {status}"))),
    }
}

/// The requests under way to one port of one host, whichever agents they are for.
#[derive(Default)]
struct Queue {
    under_way: Mutex<usize>,
    has_room: Condvar,
}

impl Queue {
    fn of(host: &str, port: Option<u16>) -> Arc<Self> {
        type Address = (String, Option<u16>);
        static ALL: Mutex<BTreeMap<Address, Arc<Queue>>> = Mutex::new(BTreeMap::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry((host.to_lowercase(), port)).or_default().clone()
    }

    fn in_turn<T>(&self, at_once: usize, work: impl FnOnce() -> T) -> T {
        let lock = || self.under_way.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.has_room.wait_while(lock(), |count| *count >= at_once);
        *waited.unwrap_or_else(PoisonError::into_inner) += 1;
        let result = work();
        *lock() -= 1;
        self.has_room.notify_all();
        result
    }
}
