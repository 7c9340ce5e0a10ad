# dsqos.capture(): every way to write a table, DDL around it, rights, backfill and drops.
use strict;
use warnings;

use Test::More;
use Captures qw($TOTALS $CAPTURE $BACKFILL $PARTITIONED start_over follows);
use Dsqos qw(start_node sql session wait_for);
use Operator qw(error_of finding never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\nsearch_path = 'app, public'");

sub messages_of
{
	my ($script) = @_;

	return ($node->psql('postgres', $script))[2];
}

sub columns_of
{
	my ($table) = @_;

	return sql(<<~"SQL");
		SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attname)
		FROM pg_attribute WHERE attrelid = '$table'::regclass AND attnum > 0 AND NOT attisdropped
		  AND attname <> 'dsqos_sign'
		SQL
}

sub triggers_left
{
	return sql(q{SELECT count(*) FROM pg_trigger WHERE tgfoid::regproc::text LIKE 'dsqos.capture%'});
}

sql('CREATE ROLE keeper; CREATE ROLE writer; GRANT USAGE ON SCHEMA dsqos TO keeper');

subtest 'ways to write' => sub {
	start_over(<<~"SQL");
		CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
		CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, k positive PRIMARY KEY, y int NOT NULL DEFAULT 1,
		                x int GENERATED ALWAYS AS (y * 2) STORED, body text);
		$CAPTURE
		SELECT dsqos.capture('inserted', 't');
		GRANT ALL ON t TO writer;
		SQL
	follows("SET ROLE writer; COPY t (k, y) FROM STDIN;\n1\t5\n2\t6\n\\.\n", 'COPY, by a role with no right on the stream');
	follows('INSERT INTO t (k) VALUES (2), (3) ON CONFLICT (k) DO UPDATE SET y = 9', 'ON CONFLICT DO UPDATE');
	follows('INSERT INTO t (k) VALUES (3), (4) ON CONFLICT DO NOTHING', 'ON CONFLICT DO NOTHING');
	follows(<<~'SQL', 'MERGE');
		MERGE INTO t USING generate_series(3, 5) i ON k = i WHEN MATCHED AND k = 3 THEN DELETE
		WHEN MATCHED THEN UPDATE SET y = 7 WHEN NOT MATCHED THEN INSERT (k) VALUES (i)
		SQL
	is(sql('SELECT array_agg(k ORDER BY k) FROM inserted'), '{1,2,3,4,5}', 'an unsigned stream has only the inserts');

	my $body = q{(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 5000) i)};

	sql(q{SELECT dsqos.pause('s')});
	sql("INSERT INTO t (k, body) VALUES (6, $body); UPDATE t SET y = 3 WHERE k = 6; TRUNCATE t");
	is(sql("SELECT count(*), sum(dsqos_sign) FROM s WHERE body = $body"), '4|0', 'large values outlive the table');
	follows(q{SELECT dsqos.resume('s')}, 'a paused stream loses nothing');
	follows('CREATE INDEX ON s (k); INSERT INTO t (k) SELECT generate_series(1, 9)', 'the stream may have an index');

	sql(q{SELECT dsqos.alter_stream('inserted', max_backlog => 1, on_full => 'error')});
	like(error_of($node, 'INSERT INTO t (k) VALUES (10)'), qr/stream "inserted" is full/, 'a full stream stops writers');
	like(messages_of("SELECT dsqos.alter_stream('s', $_)"), qr/WARNING:  signed stream "s" may drop/, "$_ is warned of")
	  for 'max_loss => 0.5', q{reset => '{max_loss}', dedup_key => '{k}', dedup_within => '1 h'};
};

subtest 'ALTER TABLE' => sub {
	start_over("SET ROLE keeper; $PARTITIONED RESET ROLE; $CAPTURE SELECT dsqos.pause('s')");
	for my $change ('ADD "a b" text NOT NULL DEFAULT 1', 'RENAME "a b" TO a', 'ALTER a DROP DEFAULT, ALTER a DROP NOT NULL',
		'ALTER a TYPE int USING length(a)', 'DROP a, ADD a date, ADD b varchar(3)', 'ALTER b TYPE text COLLATE "C"', 'DROP a')
	{
		sql("SET ROLE keeper; ALTER TABLE t $change; INSERT INTO t (k, x) VALUES (1, 2), (11, 3)");
		is(columns_of('s'), columns_of('t'), $change);
	}
	like(messages_of(q{UPDATE t SET b = 'junk'; UPDATE t SET b = '1'; ALTER TABLE t ALTER b TYPE int USING b::int}),
		qr/\A[^\n]*WARNING:  column "b" is now NULL/, 'a waiting value that does not convert stops nothing');
	follows(q{SELECT dsqos.resume('s')}, 'the view is right after them all');
	follows('ALTER TABLE t ALTER x TYPE bigint USING x::bigint; INSERT INTO t VALUES (4, 1e12)', 'a used column is widened');
	like(error_of($node, 'ALTER TABLE t DROP x'), qr/continuous view \S*v\S* depends on it/, 'a used column stays');
	like(error_of($node, 'ALTER TABLE t ALTER x TYPE bigint USING x * 100'), qr/cannot give column "x" new values/, 'and keeps its values');
	like(error_of($node, 'ALTER TABLE t ADD dsqos_sign int'), qr/cannot have both/, 'the name of the sign is taken');
	like(error_of($node, "ALTER TABLE s $_"), qr/has the columns of table "t"/, "the stream refuses $_")
	  for 'DROP b', 'RENAME dsqos_sign TO z', 'ADD CHECK (x > 0)';
	follows('ALTER TABLE s RENAME TO s2; ALTER TABLE t RENAME TO u; DELETE FROM u WHERE k = 1;'
		  . 'ALTER TABLE u RENAME TO t; ALTER TABLE s2 RENAME TO s', 'either may be renamed');
	follows(join('', map { "ALTER TABLE $_ OWNER TO writer;" } qw(t t0 t1))
		  . 'SET ROLE writer; ALTER TABLE t ADD c int; INSERT INTO t VALUES (2, 2)', 'a new owner');
	like(messages_of('ALTER TABLE t DISABLE TRIGGER ALL'), qr/stream "s" misses changes/, 'disabling is warned of');
	like(finding($node, 'captures'), qr/misses changes to table t0/, 'and health reports it');
	follows('ALTER TABLE t ENABLE TRIGGER ALL; SET session_replication_role = replica; TRUNCATE t0; INSERT INTO t VALUES (3, 3)',
		'enabling makes the triggers fire always again');
	follows('ALTER TABLE t0 ENABLE TRIGGER dsqos_truncate; SET session_replication_role = replica; TRUNCATE t0', 'also one by one');
};

subtest 'columns that change without being named' => sub {
	start_over("CREATE DOMAIN d AS text; CREATE TYPE pair AS (k int, x int, z d); CREATE TABLE t OF pair; $CAPTURE");
	for my $change ('ALTER ATTRIBUTE z TYPE varchar(3)', 'RENAME ATTRIBUTE z TO y', 'ADD ATTRIBUTE z int', 'DROP ATTRIBUTE y')
	{
		follows("ALTER TYPE pair $change CASCADE; INSERT INTO t VALUES (1, 2)", $change);
		is(columns_of('s'), columns_of('t'), 'and the stream has the same columns');
	}
	start_over("SET ROLE writer; CREATE DOMAIN d AS text; RESET ROLE; CREATE TABLE t (k int, x int, z d); $CAPTURE");
	follows('SET ROLE writer; DROP DOMAIN d CASCADE; RESET ROLE; ALTER TABLE t ADD z int; INSERT INTO t VALUES (1, 1, 1)',
		'a column goes with the domain of another role, and its name is used again');
	start_over("CREATE TABLE t (k int, y int, x int GENERATED ALWAYS AS (y * 2) STORED); $CAPTURE");
	like(messages_of('ALTER TABLE t DROP y CASCADE'), qr/WARNING:  what used column "x"/, 'a dropped query is warned of');
	is(columns_of('s'), 'k integer', 'a generated column goes with its input');
	is(sql(q{SELECT to_regclass('v') IS NULL}), 't', 'and so does the view that used it');
};

subtest 'what leaves a view behind is reported' => sub {
	start_over("SET ROLE keeper; CREATE TABLE t (k int, x int); RESET ROLE; $CAPTURE CREATE SCHEMA private");
	like(error_of($node, q{SELECT dsqos.capture('private.s', 't')}), qr/could not alter its table/, 'a schema closed to the owner');
	like(messages_of("BEGIN; ALTER TABLE s $_"), qr/WARNING:  role "keeper" could not alter/, $_)
	  for 'SET SCHEMA private', 'OWNER TO writer';
	is(messages_of('ALTER TABLE t OWNER TO writer; TRUNCATE t'), '', 'no warning without a cause');
	like(messages_of('TRUNCATE t, s'), qr/the stream is truncated too/, 'TRUNCATE of both');
	like(messages_of('ALTER TABLE t RENAME TO old'), qr/goes on capturing "old"/, 'a table is set aside');
	like(messages_of('DROP TABLE old'), qr/WARNING:  stream "s" gets no more rows/, 'and dropped');
};

subtest 'generated columns' => sub {
	my $version = sql('SHOW server_version_num');

	plan skip_all => 'SET EXPRESSION needs PostgreSQL 17' if $version < 170000;
	for my $kind ('STORED', $version >= 180000 ? 'VIRTUAL' : ())
	{
		start_over(<<~"SQL");
			CREATE TABLE t (k int, y int, x int GENERATED ALWAYS AS (y * 2) $kind,
			                z text GENERATED ALWAYS AS (y::text) $kind) PARTITION BY LIST (k);
			CREATE TABLE t0 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, 1);
			BEGIN; $CAPTURE $BACKFILL COMMIT
			SQL
		follows('INSERT INTO t VALUES (1, 2), (2, 3); UPDATE t SET y = y + 1; DELETE FROM t WHERE y = 3', $kind);
		like(error_of($node, "ALTER TABLE $_ ALTER x SET EXPRESSION AS (y * 3)"), qr/cannot give column "x" new values/, "a used one, in $_")
		  for qw(t t0);
		follows('ALTER TABLE t ALTER z SET EXPRESSION AS (k::text); TRUNCATE t; INSERT INTO t VALUES (3, 3)', 'an unused one');
	}
};

subtest 'partitions' => sub {
	my $fill = 'INSERT INTO t SELECT i, i FROM generate_series(0, 39) i';

	start_over("SET ROLE keeper; $PARTITIONED $CAPTURE");
	follows(<<~"SQL", 'created later, at two levels');
		CREATE SCHEMA far AUTHORIZATION keeper; SET ROLE keeper;
		CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (20) TO (30) PARTITION BY HASH (k);
		CREATE TABLE t20 PARTITION OF t2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE t21 PARTITION OF t2 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE far.t3 PARTITION OF t DEFAULT;
		$fill
		SQL
	follows($_, $_) for 'INSERT INTO t1 (k, x) VALUES (11, 100)', 'UPDATE t SET k = k + 7', 'TRUNCATE t20', "TRUNCATE t; $fill",
	  'CREATE TABLE IF NOT EXISTS t0 PARTITION OF t FOR VALUES FROM (0) TO (10)',
	  'ALTER TABLE t DETACH PARTITION t2', 'TRUNCATE t20; UPDATE t21 SET x = 0',
	  'ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (20) TO (30)', "TRUNCATE t21; $fill",
	  'DROP SCHEMA far CASCADE', 'DROP TABLE t20, t2', 'ALTER TABLE t DETACH PARTITION t1 CONCURRENTLY',
	  'DROP TRIGGER dsqos_truncate ON t0; TRUNCATE t0';
	is(sql(q{SELECT count(*) FROM pg_trigger WHERE tgrelid = 't1'::regclass}), 0, 'a detached table keeps no trigger');
	sql(q{SELECT dsqos.capture('inserted', 't')});
	like(messages_of('ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (10) TO (20)'),
		qr/stream "inserted" does not get the rows of table "t1"/, 'an unsigned stream warns of attached rows');
	follows('ALTER TABLE t1 OWNER TO writer; DROP OWNED BY writer', 'DROP OWNED');
};

subtest 'backfill' => sub {
	my $table = "$PARTITIONED INSERT INTO t SELECT i % 20, i FROM generate_series(1, 100) i;";
	my $writes = 'INSERT INTO t VALUES (1, 1000); UPDATE t SET k = 19 - k, x = x + 1 WHERE x % 3 = 0; DELETE FROM t WHERE x % 7 = 0;';

	start_over('');
	follows("BEGIN; $table $writes $CAPTURE $writes $BACKFILL $writes COMMIT", 'writes before, between and after');
	start_over($table);
	follows("BEGIN; $CAPTURE ALTER TABLE t ADD z int; SELECT dsqos.backfill('v', 'SELECT *, 1 FROM t'); COMMIT",
		'the sign may be given last, wherever the stream has it');
	like(messages_of($BACKFILL), qr/may count twice/, 'a later backfill is warned of');
	is( messages_of(<<~"SQL"), '', 'unless the table is held still');
		BEGIN; LOCK t IN SHARE MODE; SELECT dsqos.flush('s');
		SELECT dsqos.drop_query('v'); SELECT dsqos.create_view('v', '$TOTALS'); $BACKFILL COMMIT
		SQL
	follows($writes, 'and is then right');

	start_over($table);
	like(error_of($node, "BEGIN; $CAPTURE TRUNCATE t0; $BACKFILL"), qr/cannot tell which rows/, 'after TRUNCATE it is refused');
	like(error_of($node, "BEGIN; $CAPTURE $writes SELECT dsqos.process(); $BACKFILL"), qr/cannot tell which rows/, 'and after process()');

	my $migration = session($node);

	$migration->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	sql($writes);
	$migration->query_safe("$CAPTURE $BACKFILL COMMIT");
	$migration->quit;
	follows('', 'it sees rows that came after the snapshot of its transaction');
};

subtest 'refusals' => sub {
	start_over(<<~'SQL');
		SELECT dsqos.create_stream('theirs', 'k int');
		CREATE TABLE t (k int); GRANT INSERT ON t TO keeper;
		SET ROLE keeper;
		CREATE TABLE hidden (k int); ALTER TABLE hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE TABLE parent (k int); CREATE TABLE child () INHERITS (parent); CREATE VIEW shown AS SELECT 1;
		SQL
	my %errors = (t => 'must be owner', hidden => 'row security', parent => 'inherit', shown => 'not an ordinary');

	like(error_of($node, "SET ROLE keeper; SELECT dsqos.capture('s', '$_')"), qr/$errors{$_}/, $_) for sort keys %errors;
	like(error_of($node, q{SELECT dsqos.capture('s', 'theirs')}), qr/it is a stream/, 'a stream');
	like(error_of($node, q{SELECT dsqos.capture('theirs', 't')}), qr/already exists/, 'a name in use');
	like(error_of($node, q{SELECT dsqos.capture('s', NULL)}), qr/source must not be null/, 'NULL');
	like(error_of($node, 'SET ROLE keeper; CREATE CONSTRAINT TRIGGER mine AFTER INSERT ON child FROM theirs'
			  . ' FOR EACH ROW EXECUTE FUNCTION dsqos.capture_row()'),
		qr/permission denied for table theirs/, 'a trigger into the stream of another role');
	like(messages_of(q{CREATE UNLOGGED TABLE u (k int); SELECT dsqos.capture('s', 'u', true)}), qr/a crash empties/, 'unlogged');
	like(messages_of('CREATE TABLE u1 () INHERITS (u)'), qr/does not get the rows of table "u1"/, 'a later child');
};

subtest 'drops' => sub {
	my ($writer, $dropper) = (session($node), session($node));

	for my $drop (
		'DROP TABLE s CASCADE',
		q{SELECT dsqos.drop_stream('s', cascade => true)},
		q{SELECT dsqos.detach_stream('s', cascade => true)},
		'DROP TRIGGER dsqos_s_capture ON t')
	{
		start_over("$PARTITIONED $CAPTURE");

		# The writer has the table, and asks for the stream only once the drop is waiting.
		$writer->query_safe('BEGIN; LOCK t IN ROW EXCLUSIVE MODE');
		$dropper->query_until(qr/sent/, "SET client_min_messages = warning;\n\\echo sent\n$drop;\n");
		wait_for($node, q{SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)});
		$writer->query_safe('INSERT INTO t VALUES (1, 1); COMMIT');
		$dropper->query_safe('INSERT INTO t VALUES (1, 1); TRUNCATE t');
		is(triggers_left(), 0, $drop);
	}
	$_->quit for $writer, $dropper;
	start_over("$PARTITIONED $CAPTURE INSERT INTO t VALUES (1, 5); DROP TABLE t");
	is(sql('SELECT dsqos.flush(); TABLE v'), '1|1|5', 'the results outlive the table');
};

never_crashed($node);
done_testing();
