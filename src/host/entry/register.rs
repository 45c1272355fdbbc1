//! This file tells the server of each command: its flags, its key, its categories and its help.

use std::ffi::{CStr, CString, c_char, c_int};
use std::{mem, ptr};

use redis_module::raw::{self, RedisModuleCommandArg, RedisModuleCommandKeySpec};

use super::dispatch::entry_points;
use crate::commands::{Access, Argument, COMMANDS, Command, Risk, Shape};
use crate::host::api::Server;
use crate::host::{ERR, OK};

pub fn commands(server: Server) -> c_int {
    // SAFETY: the context is that of the module's loading.
    let add_category = |name: &CStr| unsafe { api!(RedisModule_AddACLCategory(server.raw(), name.as_ptr())) } == OK;
    let has_own_categories =
        server_has!(RedisModule_AddACLCategory) && add_category(c"hot") && add_category(c"hot-people");
    for (command, entry_point) in COMMANDS.into_iter().zip(entry_points()) {
        let mut description = Description::default();
        let (flags, categories) = traits(command, has_own_categories);
        let (name, flags) = (description.text(command.name.to_bytes()), description.text(flags));
        let categories = description.text(categories);
        let info = description.info(command);
        // SAFETY: `description` owns everything that these pointers refer to, until the server has copied it.
        let status = unsafe {
            if api!(RedisModule_CreateCommand(server.raw(), name, Some(entry_point), flags, 1, 1, 1)) != OK {
                return ERR;
            }
            let created = api!(RedisModule_GetCommand(server.raw(), name));
            let categorise = raw::RedisModule_SetCommandACLCategories;
            api!(RedisModule_SetCommandInfo(created, &info)) | categorise.map_or(OK, |set| set(created, categories))
        };
        if status != OK {
            return ERR;
        }
    }
    OK
}

/// Returns the command's flags and its ACL categories. The server does not infer the categories from the flags.
fn traits(command: &Command, has_own_categories: bool) -> (String, String) {
    let (flags, categories) = match command.access {
        Access::Read => ("readonly", "read"),
        Access::Wait => ("readonly blocking", "read blocking"),
        Access::Grow => ("write deny-oom", "write"),
        Access::MayGrow | Access::Write => ("write", "write"),
    };
    let is_personal = command.risk == Risk::Personal;
    let more = [
        (command.risk != Risk::None, " dangerous"),
        (has_own_categories, " hot"),
        (has_own_categories && is_personal, " hot-people"),
    ];
    let categories = more.iter().filter(|(applies, _)| *applies).fold(categories.to_owned(), |all, (_, one)| all + one);
    if command.is_fast {
        (format!("{flags} fast"), format!("{categories} fast"))
    } else {
        (flags.into(), format!("{categories} slow"))
    }
}

static INFO_VERSION: raw::RedisModuleCommandInfoVersion = raw::RedisModuleCommandInfoVersion {
    version: 1,
    sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
    sizeof_keyspec: size_of::<RedisModuleCommandKeySpec>(),
    sizeof_arg: size_of::<RedisModuleCommandArg>(),
};

/// A `Description` owns what a command's C description points to. Its arrays end with a zeroed element.
#[derive(Default)]
struct Description {
    texts: Vec<CString>,
    arguments: Vec<Vec<RedisModuleCommandArg>>,
    key_specs: Vec<RedisModuleCommandKeySpec>,
}

impl Description {
    fn text(&mut self, text: impl Into<Vec<u8>>) -> *const c_char {
        self.texts.push(CString::new(text).expect("help has no NUL"));
        self.texts[self.texts.len() - 1].as_ptr()
    }

    fn info(&mut self, command: &Command) -> raw::RedisModuleCommandInfo {
        let key = RedisModuleCommandArg {
            type_: raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY,
            key_spec_index: 0,
            ..self.argument(&Argument::text("key"))
        };
        raw::RedisModuleCommandInfo {
            version: &INFO_VERSION,
            summary: self.text(command.summary),
            complexity: self.text(command.complexity),
            since: self.text(command.since),
            history: ptr::null_mut(),
            tips: ptr::null(),
            arity: command.arity,
            key_specs: self.key_specs(command),
            args: self.arguments(vec![key], &[command.arguments, &(command.options)()].concat()),
        }
    }

    fn key_specs(&mut self, command: &Command) -> *mut RedisModuleCommandKeySpec {
        let access = if command.writes() {
            raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE
        } else {
            raw::REDISMODULE_CMD_KEY_RO
        };
        // SAFETY: the struct is made of integers and raw pointers, for which zero is valid.
        self.key_specs = vec![unsafe { mem::zeroed() }; 2];
        let spec = &mut self.key_specs[0];
        spec.flags = (access | raw::REDISMODULE_CMD_KEY_ACCESS).into();
        spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
        spec.bs.index.pos = 1;
        spec.find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_RANGE;
        spec.fk.range.keystep = 1;
        self.key_specs.as_mut_ptr()
    }

    fn arguments(&mut self, mut array: Vec<RedisModuleCommandArg>, more: &[Argument]) -> *mut RedisModuleCommandArg {
        array.extend(more.iter().map(|argument| self.argument(argument)));
        array.push(no_argument());
        let start = array.as_mut_ptr();
        self.arguments.push(array);
        start
    }

    fn argument(&mut self, argument: &Argument) -> RedisModuleCommandArg {
        let (type_, parts) = match argument.shape {
            Shape::Text => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING, None),
            Shape::Integer => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER, None),
            Shape::Double => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_DOUBLE, None),
            Shape::Flag => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN, None),
            Shape::OneOf(parts) => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF, Some(parts)),
            Shape::Block(parts) => (raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK, Some(parts)),
        };
        let flags = [
            (argument.is_optional, raw::REDISMODULE_CMD_ARG_OPTIONAL),
            (argument.repeats, raw::REDISMODULE_CMD_ARG_MULTIPLE),
            (argument.repeats && argument.keyword.is_some(), raw::REDISMODULE_CMD_ARG_MULTIPLE_TOKEN),
        ];
        RedisModuleCommandArg {
            name: self.text(argument.name),
            type_,
            key_spec_index: -1,
            token: argument.keyword.map_or(ptr::null(), |keyword| self.text(keyword)),
            flags: flags.into_iter().map(|(is_set, flag)| if is_set { flag as c_int } else { 0 }).sum(),
            subargs: parts.map_or(ptr::null_mut(), |parts| self.arguments(Vec::new(), parts)),
            ..no_argument()
        }
    }
}

fn no_argument() -> RedisModuleCommandArg {
    // SAFETY: the struct is made of integers and raw pointers, for which zero is valid.
    unsafe { mem::zeroed() }
}
