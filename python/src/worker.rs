//! Runs a job on another thread. The caller's thread waits without the GIL, passes on the job's progress, and
//! stays open to Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use gainsmith_pipeline::{Error, Progress, without_panics};
use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(50);
/// How long a job that was stopped is waited for.
const PATIENCE: Duration = Duration::from_millis(500);
/// The stack of a main thread in bytes, on which the command runs its jobs.
const STACK: usize = 8 << 20;

/// The jobs that were stopped in the middle of a long step. The next call waits until they have let go of their files.
static LINGERING: Mutex<Vec<Inbox>> = Mutex::new(Vec::new());

type Inbox = Arc<Mutex<Receiver<Message>>>;

enum Message {
    Note(String),
    Warning(String),
    Begin(u64),
    Reach(u64, String),
    End,
}

struct Relay {
    sender: Sender<Message>,
    is_stopped: Arc<AtomicBool>,
}

impl Relay {
    fn send(&self, message: Message) {
        drop(self.sender.send(message));
    }
}

impl Progress for Relay {
    fn note(&self, text: &str) {
        self.tick();
        self.send(Message::Note(text.into()));
    }

    fn warn(&self, text: &str) {
        self.send(Message::Warning(text.into()));
    }

    fn begin(&self, steps: u64) {
        self.send(Message::Begin(steps));
    }

    fn reach(&self, steps: u64, status: &str) {
        self.tick();
        self.send(Message::Reach(steps, status.into()));
    }

    fn end(&self) {
        self.send(Message::End);
    }

    fn tick(&self) {
        if self.is_stopped.load(Ordering::Relaxed) {
            std::panic::resume_unwind(Box::new(()));
        }
    }
}

/// Runs a job to its end. An exception from a signal or from the listener stops the job, and is raised.
pub fn run<T: Send + 'static>(
    listener: &Bound<'_, PyAny>,
    job: impl FnOnce(&dyn Progress) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let py = listener.py();
    let lingering = || LINGERING.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = lingering().clone();
    for inbox in earlier {
        listen(py, &inbox, None, |_| Ok(()))?;
        lingering().retain(|other| !Arc::ptr_eq(other, &inbox));
    }

    let ((sender, inbox), is_stopped) = (channel(), Arc::new(AtomicBool::new(false)));
    let relay = Relay { sender, is_stopped: is_stopped.clone() };
    let inbox = Arc::new(Mutex::new(inbox));
    let worker = std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(move || without_panics(|| job(&relay)))?;
    if let Err(interruption) = listen(py, &inbox, None, |message| tell(listener, message)) {
        is_stopped.store(true, Ordering::Relaxed);
        lingering().push(inbox.clone());
        listen(py, &inbox, Some(Instant::now() + PATIENCE), |_| Ok(()))?;
        return Err(interruption);
    }
    match py.detach(|| worker.join()).unwrap_or_else(|_| Err("a fault in gainsmith itself".into()))
    {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(error)) => Err(exception(py, class_of(&error), error.to_string())),
        Err(fault) => Err(exception(py, "Error", fault)),
    }
}

/// Passes on a job's messages until it has ended, or the deadline has come.
fn listen(
    py: Python<'_>,
    inbox: &Inbox,
    deadline: Option<Instant>,
    hear: impl Fn(Message) -> PyResult<()>,
) -> PyResult<()> {
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        py.check_signals()?;
        match py.detach(|| inbox.lock().ok().map(|inbox| inbox.recv_timeout(POLL))) {
            Some(Ok(message)) => hear(message)?,
            Some(Err(RecvTimeoutError::Timeout)) => {}
            _ => break,
        }
    }
    Ok(())
}

fn tell(listener: &Bound<'_, PyAny>, message: Message) -> PyResult<()> {
    match message {
        Message::Note(text) => listener.call_method1("note", (text,)),
        Message::Warning(text) => listener.call_method1("warn", (text,)),
        Message::Begin(steps) => listener.call_method1("begin", (steps,)),
        Message::Reach(steps, status) => listener.call_method1("reach", (steps, status)),
        Message::End => listener.call_method0("end"),
    }
    .map(drop)
}

fn class_of(error: &Error) -> &'static str {
    match error {
        Error::File(_) => "FileError",
        Error::Setting(_) | Error::Options(_) => "SettingError",
        Error::Unsuitable { .. } | Error::Generation(_) => "DataError",
        Error::Training(_) => "TrainingError",
        Error::Device(_) => "DeviceError",
    }
}

fn exception(py: Python<'_>, class: &str, message: String) -> PyErr {
    let made =
        py.import("gainsmith._errors").and_then(|errors| errors.call_method1(class, (message,)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
