<?php

// phpredis. Run: REDIS_URL=redis://127.0.0.1:6379 php phpredis.php

declare(strict_types=1);

$url = parse_url(getenv('REDIS_URL') ?: throw new RuntimeException('set REDIS_URL'));
$redis = new Redis();
$redis->connect($url['host'], $url['port'] ?? 6379);

// rawCommand adds no key prefix, and it answers false for ERR and WRONGTYPE instead of throwing.
$hot = function (string $command, string $board, string|int ...$arguments) use ($redis): mixed {
    $redis->clearLastError();
    $reply = $redis->rawCommand($command, $redis->_prefix($board), ...$arguments);
    if ($redis->getLastError() !== null) {
        throw new RedisException($redis->getLastError());
    }
    return $reply;
};

$definition = ['windows' => ['24h' => ['kind' => 'sliding', 'length' => '24h', 'step' => '1h']]];
$hot('HOT.DEFINE', 'products', json_encode($definition, JSON_THROW_ON_ERROR));

$hot('HOT.VIEW', 'products', 'kettle', 'user:1');
$hot('HOT.VIEW', 'products', 'teapot', 'user:2');
// The ID makes a retry harmless, even one that arrives after an unlike.
$counted = $hot('HOT.LIKE', 'products', 'kettle', 'user:1', 'ID', 'request-7');
echo "like counted: $counted\n";

$json = $hot('HOT.TOP', 'products', 5, 'FOR', 'user:1', 'JSON');
foreach (json_decode($json, flags: JSON_THROW_ON_ERROR) as $row) {
    echo "$row->rank. $row->item score=$row->score liked={$row->mine->like}\n";
}

try {
    $hot('HOT.VIEW', 'products', 'kettle', 'user:3', 'AT', (time() - 86_400) * 1000);
} catch (RedisException $error) {
    if (!str_starts_with($error->getMessage(), 'LATE ')) {
        throw $error;
    }
    echo "late view dropped\n";
}

// Without OUTCOMES, a refused event (here, one with no item) could cost the whole reply.
$outcomes = $hot('HOT.MADD', 'products', 'view', 3, 'teapot', 'user:3', 'teapot', 'user:3', '', 'user:3', 'OUTCOMES');
echo 'batch: ', implode(' ', array_map(fn (string $outcome) => strtok($outcome, ' '), $outcomes)), "\n";
