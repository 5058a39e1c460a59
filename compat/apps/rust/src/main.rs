use sqlx::migrate::Migrator;
use sqlx::postgres::{PgConnectOptions, PgListener};
use sqlx::{query, query_scalar, Connection, Executor, PgConnection, PgPool, Result};
use std::{env, path::Path, time::Duration};

/// Every statement is prepared, under names that differ in meaning between connections.
async fn tenant(db: &mut PgConnection, n: u8) -> Result<()> {
    let enter = format!("SET ROLE clerk_{n}; SET search_path = shop_{n}, public");
    db.execute(enter.as_str()).await?;
    let set = query("SELECT set_config('app.tenant', $1, false)");
    db.execute(set.bind(format!("sqlx-{n}"))).await?;
    for i in 0..12 {
        let body = format!("note {i}");
        let mut tx = db.begin().await?;
        let insert = query("INSERT INTO notes (body) VALUES ($1)");
        tx.execute(insert.bind(&body)).await?;
        let mut savepoint = tx.begin().await?;
        savepoint.execute("DELETE FROM notes").await?;
        savepoint.rollback().await?;
        tx.commit().await?;
        let select = query_scalar("SELECT who FROM whoami WHERE body = $1");
        let who: String = select.bind(&body).fetch_one(&mut *db).await?;
        assert_eq!(who, format!("clerk_{n} shop_{n} sqlx-{n}"));
    }
    Ok(())
}

async fn work(pool: &PgPool, n: u8) -> Result<()> {
    let mut db = pool.acquire().await?;
    tenant(&mut db, n).await?;
    db.execute("CREATE TEMP TABLE staging (n int)").await?;
    let mut copy = db.copy_in_raw("COPY staging FROM STDIN").await?;
    copy.send("1\n".repeat(1000).as_bytes()).await?;
    copy.finish().await?;
    let sum = "SELECT sum(n)::int FROM staging";
    assert_eq!(number(&mut db, sum).await?, 1000);
    db.execute("DROP TABLE staging").await?;
    Ok(())
}

/// One migrator holds a session lock and the other waits for it, which fills a pool of 2.
async fn migrate(pool: &PgPool) -> Result<()> {
    let migrator = Migrator::new(Path::new("migrations")).await?;
    tokio::try_join!(migrator.run(pool), migrator.run(pool))?;
    let mut db = pool.acquire().await?;
    assert_eq!(number(&mut db, "SELECT locks FROM tickets").await?, 1);
    assert_eq!(number(&mut db, "TABLE advisory_locks").await?, 0);
    Ok(())
}

async fn listen(pool: &PgPool) -> Result<()> {
    let mut listener = PgListener::connect_with(pool).await?;
    listener.listen("news").await?;
    pool.execute("NOTIFY news, 'hello'").await?;
    let received = tokio::time::timeout(Duration::from_secs(10), listener.recv()).await;
    assert_eq!(received.expect("a notification")?.payload(), "hello");
    Ok(())
}

async fn number(db: &mut PgConnection, sql: &str) -> Result<i32> {
    query_scalar(sql).fetch_one(db).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    // The library does not know its version, but the manifest pins it.
    let pinned = include_str!("../Cargo.toml").split("\"=").nth(1).unwrap();
    println!("version: {}", pinned.split('"').next().unwrap());

    let pool = PgPool::connect_with(PgConnectOptions::new()).await?;
    let worker = |n| work(&pool, n);
    tokio::try_join!(worker(0), worker(1), worker(2), worker(3))?;

    let own = PgConnectOptions::new().database(&env::var("OWN_DATABASE").unwrap());
    let pool = PgPool::connect_with(own).await?;
    migrate(&pool).await?;
    listen(&pool).await?;
    println!("done");
    Ok(())
}
