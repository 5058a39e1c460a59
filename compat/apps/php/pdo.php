<?php

// PHP has no threads, so four connections take turns.

function expect(string $what, mixed $got, mixed $wanted): void
{
    if ($got !== $wanted) {
        throw new Exception("$what: got " . json_encode($got) . ', wanted ' . json_encode($wanted));
    }
}

function value(PDO $db, string $sql, string ...$parameters): mixed
{
    // The driver prepares each statement by name, and frees it with an SQL DEALLOCATE.
    $statement = $db->prepare($sql);
    $statement->execute($parameters);
    return $statement->fetchColumn();
}

function connect(int $n): PDO
{
    $db = new PDO('pgsql:');
    $db->exec("SET ROLE clerk_$n; SET search_path = shop_$n, public");
    value($db, "SELECT set_config('app.tenant', ?, false)", "pdo-$n");
    return $db;
}

function tenant(PDO $db, int $n, string $body): void
{
    $db->beginTransaction();
    $id = value($db, 'INSERT INTO notes (body) VALUES (?) RETURNING id', $body);
    expect('last id', (int) $db->lastInsertId(), $id);
    $db->exec('SAVEPOINT kept; DELETE FROM notes; ROLLBACK TO kept');
    $db->commit();
    $who = value($db, 'SELECT who FROM whoami WHERE body = ?', $body);
    expect('identity', $who, "clerk_$n shop_$n pdo-$n");
}

function copyAndScroll(PDO $db): void
{
    $db->exec('CREATE TEMP TABLE staging (n int)');
    $db->pgsqlCopyFromArray('staging', array_map('strval', range(1, 1000)));
    // This is a cursor WITH HOLD.
    $rows = $db->prepare('SELECT n FROM staging ORDER BY n', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
    $rows->execute();
    expect('last row', $rows->fetch(PDO::FETCH_NUM, PDO::FETCH_ORI_LAST), [1000]);
    expect('row before', $rows->fetch(PDO::FETCH_NUM, PDO::FETCH_ORI_PRIOR), [999]);
    unset($rows);
    $db->exec('DROP TABLE staging');
}

function listen(string $dsn): void
{
    [$listener, $sender] = [new PDO($dsn), new PDO($dsn)];
    $listener->exec('LISTEN news');
    $sender->exec("NOTIFY news, 'hello'");
    $received = $listener->pgsqlGetNotify(PDO::FETCH_ASSOC, 10000);
    expect('notification', $received['payload'] ?? null, 'hello');
}

echo 'version: ', phpversion('pdo_pgsql'), "\n";
$connections = array_map('connect', range(0, 3));
for ($i = 0; $i < 12; $i++) {
    foreach ($connections as $n => $db) {
        tenant($db, $n, "note $i");
    }
}
array_map('copyAndScroll', $connections);
listen('pgsql:dbname=' . getenv('OWN_DATABASE'));
echo "done\n";
