//! A cache that machines share, behind each one's own.
//!
//! Artifacts travel as whole compressed packs, which are named by their content and checked before anything
//! reads them. A small pointer for each key names its pack, and is written after it. So writers need no lock,
//! and storage need only get and put: nothing is listed, changed in place or removed.
//!
//! Every request has a deadline. A remote that fails is left alone for a while, so that a hundred maps pay for
//! one wait and one warning. No message quotes a request's address or a reply, since either may hold a secret.

mod folder;
mod http;
mod proxy;
mod retry;
mod s3;
mod settings;

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub use self::settings::{RemoteSettings, Secrets};
use base::{Code, Diagnostic};
use cache_format::{HEADER_BYTES, Index, Key, POINTER_BYTES, PackError, PackName};
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use parking_lot::Mutex;

use self::retry::Retries;

/// A pack may take this many times as long as a pointer, as long as it keeps moving.
const PACK_PATIENCE: u32 = 12;
/// A command that pushes waits for a busy server this many times as long as one that only reads, which can build instead.
const PUSH_PATIENCE: u32 = 12;
/// How long a trouble is remembered: the request is not made again, nor the warning given.
const REST: Duration = Duration::from_secs(300);
/// The most bytes in a pack, compressed or not. It is checked in memory.
const MAX_PACK_BYTES: u64 = 1 << 30;
const TOO_LARGE: PackError = PackError::Damaged("a pack is over the limit of 1 GiB");

/// An object that is on its way.
struct Object {
    /// The length in bytes, as the storage states it, if it does.
    length: Option<u64>,
    bytes: Box<dyn Read>,
}

/// Somewhere to keep objects by name.
trait Storage: Send + Sync {
    /// Opens an object, or gives `None` if there is none of that name.
    fn get(&self, name: &str) -> io::Result<Option<Object>>;

    /// Adds or replaces an object, so that no reader sees a part of it.
    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()>;
}

#[derive(Clone, Copy)]
enum Trouble {
    Unreadable,
    Damaged,
    Unwritable,
}

/// One process's view of a remote.
pub struct Remote {
    settings: RemoteSettings,
    storage: Arc<dyn Storage>,
    /// When each [`Trouble`] was last warned of.
    troubles: Mutex<[Option<Instant>; 3]>,
    warnings: Mutex<Vec<Diagnostic>>,
    /// No request starts before this, so that a pause which one is asked for holds for the other maps' too.
    resumes: Mutex<Instant>,
}

/// A key for an artifact that is only sought in a pack which another key has brought. A remote gets no pointer for it,
/// which would cost a request.
pub fn unlisted(mut key: Key) -> Key {
    key.0[24..].fill(0);
    key
}

impl Remote {
    /// Connects to nothing yet. The error says what is wrong with `settings`, without quoting them.
    pub fn open(settings: &RemoteSettings) -> Result<Self, String> {
        Ok(Self::on(settings.storage()?, settings))
    }

    fn on(storage: Arc<dyn Storage>, settings: &RemoteSettings) -> Self {
        let (troubles, warnings) = Default::default();
        Self { settings: settings.clone(), storage, troubles, warnings, resumes: Mutex::new(Instant::now()) }
    }

    /// The pack that holds `key`.
    pub(super) fn find(&self, key: &Key) -> Option<PackName> {
        let key = *key;
        self.get(key.object(), 1, move |object| {
            let mut pointer = Vec::new();
            object.bytes.take(POINTER_BYTES as u64 + 1).read_to_end(&mut pointer)?;
            Ok(PackName::from_pointer(&pointer, &key)
                .ok_or(PackError::Damaged("a pointer fails its checksum")))
        })
    }

    /// Whether `key` has a pointer, and that a pack: storage that makes room removes each by itself.
    pub(super) fn holds(&self, key: &Key) -> bool {
        self.find(key).is_some_and(|name| self.get(name.lz4_object(), 1, |_| Ok(Ok(()))).is_some())
    }

    /// Downloads a pack, and checks every byte. One that has been removed to make room is no cause for a warning.
    pub(super) fn fetch(&self, name: PackName) -> Option<Vec<u8>> {
        self.get(name.lz4_object(), PACK_PATIENCE, move |object| {
            if object.length.is_some_and(|length| length > MAX_PACK_BYTES) {
                return Ok(Err(TOO_LARGE));
            }
            let mut arriving = Arriving { bytes: object.bytes.take(MAX_PACK_BYTES), fault: None };
            let pack = unpack(FrameDecoder::new(&mut arriving), name);
            arriving.fault.map_or(Ok(pack), Err)
        })
    }

    pub(super) fn takes_pushes(&self) -> bool {
        self.settings.push && !self.has(Trouble::Unreadable) && !self.has(Trouble::Unwritable)
    }

    pub(super) fn push(&self, pack: &[u8]) {
        if self.takes_pushes()
            && let Err(error) = self.put(pack)
        {
            self.warn(Trouble::Unwritable, &error.to_string());
        }
    }

    pub(super) fn forget_troubles(&self) {
        *self.troubles.lock() = Default::default();
    }

    pub(super) fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock())
    }

    /// What `read` makes of an object. Its outer error is the connection's, and its inner one the object's.
    fn get<T: Send + 'static>(
        &self,
        object: String,
        patience: u32,
        read: impl Fn(Object) -> io::Result<Result<T, PackError>> + Send + Sync + 'static,
    ) -> Option<T> {
        if self.has(Trouble::Unreadable) {
            return None;
        }
        let outcome = self.request(patience, move |storage| storage.get(&object)?.map(&read).transpose());
        let found =
            outcome.inspect_err(|error| self.warn(Trouble::Unreadable, &error.to_string())).ok()??;
        found.inspect_err(|error| self.warn(Trouble::Damaged, &error.to_string())).ok()
    }

    fn put(&self, pack: &[u8]) -> Result<(), PackError> {
        if pack.len() as u64 > MAX_PACK_BYTES {
            return Err(TOO_LARGE);
        }
        let index = Index::read(pack, pack.len() as u64)?;
        index.verify(pack)?;
        let name = index.name();
        // Up to a third larger than gzip, but inflating that would take longer than a team's network does.
        let frame = FrameInfo::new().block_size(BlockSize::Max256KB);
        let mut encoder = FrameEncoder::with_frame_info(frame, Vec::new());
        encoder.write_all(pack)?;
        let compressed = encoder.finish().map_err(io::Error::other)?;
        self.request(PACK_PATIENCE, move |storage| storage.put(&name.lz4_object(), &compressed))?;
        for key in index.entries().iter().map(|entry| entry.key).filter(|&key| key != unlisted(key)) {
            self.request(1, move |storage| storage.put(&key.object(), &name.pointer(&key)))?;
        }
        Ok(())
    }

    /// Runs `work` until it succeeds or is not worth another try. Each try is on a thread that can be left behind: a
    /// read from a lost network drive has no timeout of its own.
    fn request<T: Send + 'static>(
        &self,
        patience: u32,
        work: impl Fn(&dyn Storage) -> io::Result<T> + Send + Sync + 'static,
    ) -> io::Result<T> {
        let RemoteSettings { timeout, push, .. } = self.settings;
        let (work, mut retries) =
            (Arc::new(work), Retries::new(timeout * if push { PUSH_PATIENCE } else { 1 }));
        loop {
            let resumes = *self.resumes.lock();
            thread::sleep(resumes.saturating_duration_since(Instant::now()));
            let (work, storage, (sender, outcome)) =
                (work.clone(), self.storage.clone(), crossbeam_channel::bounded(1));
            thread::Builder::new().spawn(move || drop(sender.send(work(&*storage))))?;
            let error = match outcome.recv_timeout(timeout * patience).map_err(|_| too_slow())? {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let pause = retries.after(&error).ok_or(error)?;
            let mut resumes = self.resumes.lock();
            *resumes = (Instant::now() + pause).max(*resumes);
        }
    }

    fn has(&self, trouble: Trouble) -> bool {
        self.troubles.lock()[trouble as usize].is_some_and(|since| since.elapsed() < REST)
    }

    fn warn(&self, trouble: Trouble, why: &str) {
        let since = &mut self.troubles.lock()[trouble as usize];
        if since.is_some_and(|since| since.elapsed() < REST) {
            return;
        }
        *since = Some(Instant::now());
        let (code, what, hint) = match trouble {
            Trouble::Unreadable => (Code::RemoteUnreadable, "cannot be read", "builds go on without it"),
            Trouble::Damaged => (
                Code::RemoteDamaged,
                "holds a damaged object",
                "a build that meets it with --push replaces it; one with an empty cache will",
            ),
            Trouble::Unwritable => {
                (Code::RemoteUnwritable, "cannot be written", "results stay on this machine")
            }
        };
        let warning = Diagnostic::warning(code, format!("the remote cache {what}: {why}"));
        let hint = format!("the output is not affected; {hint}");
        self.warnings.lock().push(warning.in_file(&self.settings.url).hint(hint));
    }
}

fn too_slow() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "it did not answer in time")
}

/// Remembers a fault of the connection, which the decoder would pass on as one of the object.
struct Arriving<R> {
    bytes: R,
    fault: Option<io::Error>,
}

impl<R: Read> Read for Arriving<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read(buffer) {
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                Err(self.fault.insert(error).kind().into())
            }
            outcome => outcome,
        }
    }
}

/// Decompresses and checks a pack. Nothing past the header is decompressed unless that is the header of this pack,
/// and nothing past the length in it.
fn unpack(mut decoder: impl Read, name: PackName) -> Result<Vec<u8>, PackError> {
    let mut header = [0; HEADER_BYTES];
    decoder.read_exact(&mut header)?;
    let length =
        name.length_in(&header).ok_or(PackError::Damaged("a pack is not the one that its name says"))?;
    if length > MAX_PACK_BYTES {
        return Err(TOO_LARGE);
    }
    let mut pack = Vec::with_capacity(length as usize + 1);
    // One byte more reaches the end of a sound object, and so frees its connection.
    header.chain(decoder).take(length + 1).read_to_end(&mut pack)?;
    Index::read(&pack[..], pack.len() as u64)?.verify(&pack)?;
    Ok(pack)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    /// Answers each request by its number, counted from 0.
    struct Scripted(AtomicU32, fn(u32) -> io::Result<()>);

    impl Storage for Scripted {
        fn get(&self, _: &str) -> io::Result<Option<Object>> {
            self.1(self.0.fetch_add(1, Ordering::Relaxed)).map(|()| None)
        }

        fn put(&self, name: &str, _: &[u8]) -> io::Result<()> {
            self.get(name).map(drop)
        }
    }

    /// The requests and the warnings that five lookups cost.
    fn cost(timeout_ms: u64, script: fn(u32) -> io::Result<()>) -> (u32, usize) {
        let storage = Arc::new(Scripted(AtomicU32::new(0), script));
        let settings = RemoteSettings { timeout: Duration::from_millis(timeout_ms), ..Default::default() };
        let remote = Remote::on(storage.clone(), &settings);
        (0..5).for_each(|number| assert_eq!(remote.find(&Key([number; 32])), None));
        (storage.0.load(Ordering::Relaxed), remote.take_warnings().len())
    }

    #[test]
    fn only_passing_faults_are_retried_and_a_lasting_one_ends_the_requests() {
        let cut_twice = |number| if number < 2 { Err(ErrorKind::ConnectionReset.into()) } else { Ok(()) };
        assert_eq!(cost(60_000, cut_twice), (7, 0));
        assert_eq!(cost(60_000, |_| Err(ErrorKind::ConnectionReset.into())), (retry::ATTEMPTS, 1));
        assert_eq!(cost(60_000, |_| Err(ErrorKind::PermissionDenied.into())), (1, 1));
    }

    #[test]
    fn storage_that_hangs_is_left_behind() {
        let (requests, warnings) = cost(20, |_| {
            loop {
                thread::park();
            }
        });
        assert!(requests <= 1 && warnings == 1);
    }
}
