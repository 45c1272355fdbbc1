/* The least that a module can do for a view and for a list: what the server charges any module for such commands. It is in C
 * so that no binding's cost is counted as the server's. */

#include <stddef.h>

typedef int (*Handler)(void *context, void **arguments, int count);
typedef int (*GetApi)(const char *name, void *function);

enum { OK = 0, FAILED = 1, API_VERSION = 1, READ = 1, WRITE = 2 };

static void *(*open_key)(void *context, void *name, int mode);
static void (*close_key)(void *key);
static int (*replicate)(void *context);
static int (*to_integer)(const void *text, long long *value);
static int (*reply_with_integer)(void *context, long long value);
static int (*reply_with_array)(void *context, long length);
static int (*reply_with_bytes)(void *context, const char *bytes, size_t length);

/* FLOOR.VIEW key item actor opens the key, replicates itself and replies 1. */
static int view(void *context, void **arguments, int count) {
    (void)count;
    close_key(open_key(context, arguments[1], READ | WRITE));
    replicate(context);
    return reply_with_integer(context, 1);
}

/* FLOOR.SEEN key item actor stands for a duplicate: it opens the key and replies 0. */
static int seen(void *context, void **arguments, int count) {
    (void)count;
    close_key(open_key(context, arguments[1], READ));
    return reply_with_integer(context, 0);
}

/* FLOOR.TOP key count [WITHSCORES] opens the key, and replies that many ids, or ids and scores, which are always the same. */
static int top(void *context, void **arguments, int count) {
    long long items = 0;
    to_integer(arguments[2], &items);
    close_key(open_key(context, arguments[1], READ));
    reply_with_array(context, count > 3 ? 2 * items : items);
    while (items-- > 0) {
        reply_with_bytes(context, "12345678", 8);
        if (count > 3) {
            reply_with_bytes(context, "1234.5", 6);
        }
    }
    return OK;
}

int RedisModule_OnLoad(void *context, void **arguments, int count) {
    (void)arguments;
    (void)count;
    void (*set_attributes)(void *context, const char *name, int version, int api_version);
    int (*create_command)(void *context, const char *name, Handler handler, const char *flags, int first_key,
                          int last_key, int key_step);

    /* A context begins with the function that looks up all the others. */
    GetApi get_api = *(GetApi *)context;
    if (get_api("RedisModule_SetModuleAttribs", &set_attributes) || get_api("RedisModule_CreateCommand", &create_command) ||
        get_api("RedisModule_OpenKey", &open_key) || get_api("RedisModule_CloseKey", &close_key) ||
        get_api("RedisModule_ReplicateVerbatim", &replicate) || get_api("RedisModule_StringToLongLong", &to_integer) ||
        get_api("RedisModule_ReplyWithLongLong", &reply_with_integer) ||
        get_api("RedisModule_ReplyWithArray", &reply_with_array) ||
        get_api("RedisModule_ReplyWithStringBuffer", &reply_with_bytes)) {
        return FAILED;
    }
    set_attributes(context, "floor", 1, API_VERSION);
    return create_command(context, "floor.view", view, "write deny-oom fast", 1, 1, 1) ||
           create_command(context, "floor.seen", seen, "write deny-oom fast", 1, 1, 1) ||
           create_command(context, "floor.top", top, "readonly", 1, 1, 1);
}
