//! This file allocates from the server, so that boards count toward `maxmemory`, and meters what each board takes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::LazyLock;

use redis_module::raw::RedisModuleDefragCtx;

use crate::collections::size_class;

const SURE_ALIGNMENT: usize = 8;

/// This many bytes are skipped in each block, to restore `malloc`'s alignment of 16: a server on musl's allocator puts
/// an 8-byte header first. Rust asks for only 8 for a panic's exception, on which LLVM's unwinder then crashes.
static SKIPPED: LazyLock<usize> = LazyLock::new(|| {
    // SAFETY: the block comes from the server's allocator, is freed once, and is never read or written.
    unsafe {
        let block = api!(RedisModule_Alloc(64));
        api!(RedisModule_Free(block));
        block.addr() % 16
    }
});

struct Thread {
    growth: Cell<isize>,
    defrag: Cell<*mut RedisModuleDefragCtx>,
}

thread_local! {
    /// Both values share one thread-local, since each access to a thread-local takes a call.
    static THREAD: Thread = const { Thread { growth: Cell::new(0), defrag: Cell::new(ptr::null_mut()) } };
}

/// Returns the context of the defragmentation that this thread is in, or null.
fn note_growth(bytes: isize) -> *mut RedisModuleDefragCtx {
    THREAD.with(|thread| {
        thread.growth.update(|growth| growth + bytes);
        thread.defrag.get()
    })
}

/// Runs `work`, and returns its result with the bytes that it allocated less the bytes that it freed.
/// The bytes are not added to an outer meter: the server serves other boards in the middle of loading one.
pub fn metered<T>(work: impl FnOnce() -> T) -> (T, isize) {
    THREAD.with(|thread| {
        let outer = thread.growth.replace(0);
        (work(), thread.growth.replace(outer))
    })
}

/// Lets the server move each block that `work` allocates to a fuller page, before it is used.
///
/// # Safety `ctx` is live until this function returns, and `work` does not unwind.
pub unsafe fn defragmenting<T>(ctx: *mut RedisModuleDefragCtx, work: impl FnOnce() -> T) -> T {
    THREAD.with(|thread| thread.defrag.set(ctx));
    let result = work();
    THREAD.with(|thread| thread.defrag.set(ptr::null_mut()));
    result
}

/// Tests link this crate with no server, and get the system's allocator.
struct ServerAllocator;

#[global_allocator]
static ALLOCATOR: ServerAllocator = ServerAllocator;

fn padding(layout: Layout) -> usize {
    if layout.align() > SURE_ALIGNMENT { layout.align() } else { 0 }
}

fn block_size(layout: Layout) -> usize {
    size_class(layout.size() + padding(layout))
}

// SAFETY: nothing allocates in a server before its functions are known, so a block goes back to
// the allocator that it came from. The server aborts rather than return null.
unsafe impl GlobalAlloc for ServerAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !server_has!(RedisModule_Alloc) {
            // SAFETY: `System.alloc` has the same contract as this method, which the caller meets.
            return unsafe { System.alloc(layout) };
        }
        let defrag = note_growth(block_size(layout) as isize);
        // SAFETY: the aligned start is 8 to `align` bytes into the block, within the padding, which
        // leaves a word before it to hold the block's address. `defrag` is live unless it is null, and
        // nothing points yet to a block that it moves.
        unsafe {
            let mut block: *mut u8 = api!(RedisModule_Alloc(*SKIPPED + block_size(layout))).cast();
            if !defrag.is_null() {
                let moved = api!(RedisModule_DefragAlloc(defrag, block.cast()));
                block = if moved.is_null() { block } else { moved.cast() };
            }
            block = block.add(*SKIPPED);
            if padding(layout) == 0 {
                return block;
            }
            let start = block.add(layout.align() - block.addr() % layout.align());
            start.cast::<*mut u8>().sub(1).write(block);
            start
        }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        if !server_has!(RedisModule_Alloc) {
            // SAFETY: with no server, the block came from `System`, and the caller passes its layout.
            return unsafe { System.dealloc(start, layout) };
        }
        note_growth(-(block_size(layout) as isize));
        // SAFETY: `alloc` stored the address of a padded block just before its start, and skipped `SKIPPED` bytes.
        unsafe {
            let block = if padding(layout) == 0 { start } else { start.cast::<*mut u8>().sub(1).read() };
            api!(RedisModule_Free(block.sub(*SKIPPED).cast()));
        }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !server_has!(RedisModule_Alloc) {
            // SAFETY: with no server, the block came from `System`, and the caller passes its layout and a valid size.
            return unsafe { System.realloc(start, layout, size) };
        }
        // SAFETY: the caller promises that the size is valid for this alignment. A block that is kept is as large as
        // `alloc` would have made it; otherwise the old and new blocks don't overlap.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if block_size(wanted) == block_size(layout) {
                return start;
            }
            let moved = self.alloc(wanted);
            moved.copy_from_nonoverlapping(start, size.min(layout.size()));
            self.dealloc(start, layout);
            moved
        }
    }
}
