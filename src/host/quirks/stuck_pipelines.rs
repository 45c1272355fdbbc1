//! Valkey 9.0 and 9.1 can leave a pipeline stuck after they unblock its client.
//!
//! They stop reading a command that had arrived only in part. One more pass over the client's input cures that.
//! The module API has no way to ask for one, so this uses two functions that those servers export.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::{self, transmute};
use std::sync::{Mutex, OnceLock};

use crate::host::api::{Server, wake_event_loop};
use crate::host::lock;

type FindClient = unsafe extern "C" fn(u64) -> *mut c_void;
type QueueClient = unsafe extern "C" fn(*mut c_void);

/// The cure is set only on the servers that have the fault, and is `None` if they lack the functions.
static CURE: OnceLock<Option<Cure>> = OnceLock::new();

struct Cure {
    find_client: FindClient,
    queue_client: QueueClient,
    clients: Mutex<Clients>,
}

#[derive(Default)]
struct Clients {
    /// This maps each wait to its client's id.
    waiting: BTreeMap<usize, u64>,
    unblocked: Vec<u64>,
}

fn cure() -> Option<&'static Cure> {
    CURE.get()?.as_ref()
}

pub fn find_cure(server: Server) {
    // SAFETY: the names are C strings. In these versions of Valkey the two functions have these types, and a
    // function that is missing is null, which is `None`.
    let (find_client, queue_client) = unsafe {
        (
            transmute::<*mut c_void, Option<FindClient>>(libc::dlsym(libc::RTLD_DEFAULT, c"lookupClientByID".as_ptr())),
            transmute::<*mut c_void, Option<QueueClient>>(libc::dlsym(
                libc::RTLD_DEFAULT,
                c"queueClientForReprocessing".as_ptr(),
            )),
        )
    };
    let found = find_client.zip(queue_client);
    if found.is_none() {
        server.warn("this build of Valkey can't resume a pipeline safely, so reads will not wait for their lists; upgrade to 9.2");
    }
    CURE.get_or_init(|| {
        found.map(|(find_client, queue_client)| Cure { find_client, queue_client, clients: Mutex::default() })
    });
}

/// Returns true if blocking a client could leave its pipeline stuck.
pub fn are_possible() -> bool {
    matches!(CURE.get(), Some(None))
}

pub fn note_blocked(wait: usize, client_id: u64) {
    cure().inspect(|cure| _ = lock(&cure.clients).waiting.insert(wait, client_id));
}

/// Notes that the server has ended the wait. The server passes over the client's input before it next sleeps.
pub fn note_unblocked(wait: usize) {
    if let Some(cure) = cure() {
        let Clients { waiting, unblocked } = &mut *lock(&cure.clients);
        unblocked.extend(waiting.remove(&wait));
    }
}

/// Has the server make one more pass for each client that it has unblocked. The server must be about to sleep.
pub fn resume() {
    let Some(cure) = cure() else { return };
    let unblocked = mem::take(&mut lock(&cure.clients).unblocked);
    for &id in &unblocked {
        // SAFETY: the server's lock is held, and the client is used at once. A client that has gone is null. The
        // server has read no input since its own pass, and gives no I/O thread the input of a client that is queued.
        unsafe {
            let client = (cure.find_client)(id);
            if !client.is_null() {
                (cure.queue_client)(client);
            }
        }
    }
    if !unblocked.is_empty() {
        wake_event_loop();
    }
}
