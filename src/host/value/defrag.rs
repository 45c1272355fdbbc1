//! This file lets a board take part in active defragmentation.
//!
//! The board copies its tables, which takes no unsafe code, and the server chooses where each copy goes.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;

use redis_module::raw::{RedisModuleDefragCtx, RedisModuleString};

use super::stored::Stored;
use crate::collections::DefragCursor;
use crate::host::api::{contained, defragmenting};
use crate::host::{OK, lock};

/// Defragmentation takes this many steps between two checks of the clock.
const STEPS: usize = 16;

/// This is the position in the one large board whose pass is paused. The server's own cursor is too small for it.
static PAUSED: Mutex<DefragCursor> = Mutex::new(DefragCursor::START);

/// Returns 1 to be called again. A small board is done in one call, and comes with no cursor.
pub unsafe extern "C" fn defrag(
    ctx: *mut RedisModuleDefragCtx,
    _key: *mut RedisModuleString,
    value: *mut *mut c_void,
) -> c_int {
    let (mut paused, mut position) = (lock(&PAUSED), 0);
    // SAFETY: the context is live for this call, and the value is a `Stored` to which nothing else refers meanwhile.
    let (stored, can_pause) =
        unsafe { (&mut *(*value).cast::<Stored>(), api!(RedisModule_DefragCursorGet(ctx, &mut position)) == OK) };
    let mut cursor = if position == 0 { DefragCursor::START } else { paused.clone() };
    let mut steps = 0;
    let mut should_stop = || {
        steps += 1;
        // SAFETY: the context is live for this call.
        can_pause && steps % STEPS == 0 && unsafe { api!(RedisModule_DefragShouldStop(ctx)) } != 0
    };
    // SAFETY: the context is live for this call, and `contained` lets no panic out.
    let is_over = unsafe { defragmenting(ctx, || contained(|| stored.defrag(&mut cursor, &mut should_stop))) };
    if is_over != Some(false) {
        return 0;
    }
    *paused = cursor;
    // SAFETY: the context is live for this call. The server goes on with a board while its cursor is not 0.
    unsafe { api!(RedisModule_DefragCursorSet(ctx, 1)) };
    1
}
