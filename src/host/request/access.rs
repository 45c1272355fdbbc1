//! This file emulates ACL categories on Redis 7.0, which puts a module's commands in no category.
//!
//! There `+@all -@write` takes away the server's own writes and leaves ours. So a user who got our commands through
//! `+@all` is judged by the server's commands of the same category. A user who was granted them by name is not.

use std::ffi::c_int;
use std::ptr::NonNull;

use redis_module::raw::{self, RedisModuleUser};

use crate::commands::{Command, Risk};
use crate::host::OK;
use crate::host::api::{OwnedText, Server, Text};

/// Several commands are tested, because a rule may deny one command or type and still allow writes.
/// Each takes just a key.
const CORE_WRITES: [&[u8]; 6] = [b"del", b"unlink", b"incr", b"zpopmin", b"spop", b"persist"];
/// These commands are `@dangerous`. Several are tested, because a server may have renamed one.
const CORE_DANGERS: [&[u8]; 3] = [b"restore", b"restore-asking", b"swapdb"];
/// Nobody grants this command by name, since it refuses every client. A user who has it got it through `+@all`.
const SIGN_OF_ALL: &[u8] = b"hot.sync";

#[inline(always)]
pub fn allows(server: Server, command: &Command, key: Text<'_>) -> bool {
    server_has!(RedisModule_SetCommandACLCategories) || !command.writes() || allows_write(server, command, key)
}

#[inline(never)]
fn allows_write(server: Server, command: &Command, key: Text<'_>) -> bool {
    let Some(user) = User::of_client(server) else { return true };
    let alike = if command.risk == Risk::Internal { &CORE_DANGERS[..] } else { &CORE_WRITES };
    let may_run = |name: &[u8]| user.may_run(name, key);
    may_run(alike[0]) || !may_run(SIGN_OF_ALL) || alike[1..].iter().copied().any(may_run)
}

struct User(NonNull<RedisModuleUser>);

impl User {
    /// Returns `None` for a primary, an AOF and another module, which are not subject to ACL rules.
    fn of_client(server: Server) -> Option<Self> {
        let ctx = server.raw();
        // A script's client has a user and no id. Another module's client has neither, even within a script.
        let is_script = || server.flags().has_any(raw::REDISMODULE_CTX_FLAGS_LUA) && server.client_has_user();
        // SAFETY: the context is live. `GetCurrentUserName` would crash for a client with no user, which `is_script`
        // has ruled out. The name belongs to this call, and is freed once the user has been looked up.
        unsafe {
            let name = NonNull::new(api!(RedisModule_GetClientUserNameById(ctx, server.client_id())))
                .or_else(|| is_script().then(|| NonNull::new(api!(RedisModule_GetCurrentUserName(ctx))))?)?;
            let user = api!(RedisModule_GetModuleUserFromUserName(name.as_ptr()));
            api!(RedisModule_FreeString(ctx, name.as_ptr()));
            NonNull::new(user).map(Self)
        }
    }

    fn may_run(&self, command: &[u8], key: Text<'_>) -> bool {
        let command = OwnedText::new(command);
        let mut args = [command.text().raw(), key.raw()];
        // SAFETY: the user and both strings are live. The server looks for a key in the second argument only.
        unsafe {
            api!(RedisModule_ACLCheckCommandPermissions(self.0.as_ptr(), args.as_mut_ptr(), args.len() as c_int)) == OK
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        // SAFETY: this frees the handle that the lookup made, once. The server keeps the user itself.
        unsafe { api!(RedisModule_FreeModuleUser(self.0.as_ptr())) };
    }
}
