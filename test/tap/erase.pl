# After dsqos.erase(), a dump has the value only where the function has said that it may remain.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(run_command);
use Test::More;
use Dsqos qw(start_node sql differences wait_for);
use Operator qw(error_of never_crashed);

my $node = start_node('main', conf => "timezone = 'UTC'\ndsqos.admission = off\n");
my $value = q{o'neil@secret.example};
my $literal = "\$v\$$value\$v\$";

# The tables whose dumped rows have the value, as text or inside a serialized state.
sub holders
{
	my ($dump) = run_command([ 'pg_dump', '--data-only', '--exclude-table=plain', $node->connstr('postgres') ]);
	my $hex = unpack('H*', 'secret.example');
	my @tables;

	while ($dump =~ /^COPY (\S+) [^\n]*\n(.*?)^\\\.$/msg)
	{
		my ($table, $rows) = ($1, $2);

		push @tables, $table if $rows =~ /secret\.example|$hex/i;
	}
	return join ' ', sort @tables;
}

sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'id int, email text, page int, n int, at timestamptz',
	    event_time => 'at', grace => '1 min', watermark => 'data', logged => true,
	    dedup_key => '{email,id}', dedup_within => '1 hour', channel => 'in_s');
	SELECT dsqos.create_stream('t', 'page int, at timestamptz', event_time => 'at', grace => '1 min',
	    logged => true, watermark => 'data');
	SELECT dsqos.create_stream('below', 'who varchar(50), page int', logged => true);
	CREATE TABLE plain (LIKE s);
	CREATE TABLE sink (n int);
	SELECT dsqos.create_view(name, sql) FROM (VALUES
	    ('v_rows', 'SELECT id, email, upper(email) FROM s'),
	    ('v_groups', 'SELECT email, count(*), max(email) FROM s GROUP BY 1'),
	    ('v_distinct', 'SELECT page, count(DISTINCT email) FROM s GROUP BY 1'),
	    ('v_total', 'SELECT count(email), sum(n) FROM s'),
	    ('v_latest', 'SELECT DISTINCT ON (page) page, email FROM s ORDER BY page, id DESC'),
	    ('v_top', 'SELECT email, id FROM s ORDER BY id DESC LIMIT 5'),
	    ('v_median', 'SELECT email, percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FROM s GROUP BY 1'),
	    ('v_parts', 'SELECT email, (SELECT count(DISTINCT email) FROM s) FROM s'),
	    ('v_json', 'SELECT page, json_agg(email) FROM s GROUP BY 1'),
	    ('v_rollup', 'SELECT email, page, count(*) FROM s GROUP BY ROLLUP (1, 2)'),
	    ('v_running', 'SELECT id, sum(n) OVER (PARTITION BY email ORDER BY at ROWS 2 PRECEDING) FROM s'),
	    ('v_lag', 'SELECT id, lag(email) OVER (PARTITION BY page ORDER BY at) FROM s'),
	    ('v_below', 'SELECT who, count(*) FROM below GROUP BY 1'),
	    ('v_on_view', 'SELECT email, count(*) FROM v_rows GROUP BY 1')) v (name, sql);
	SELECT dsqos.create_view('v_slides', 'SELECT email, count(*) FROM s GROUP BY 1', window_rows => 1000);
	SELECT dsqos.create_view('v_sessions', 'SELECT email, count(DISTINCT page) FROM s GROUP BY 1', session_gap => '1 min');
	SELECT dsqos.create_view('v_join', 'SELECT email, t.page FROM s LEFT JOIN t USING (page)', window_time => '1 day');
	SELECT dsqos.create_action('pass', 'INSERT INTO below SELECT email, page FROM s');
	SELECT dsqos.create_action('fails', 'INSERT INTO sink SELECT length(email::int::text) FROM s WHERE id IN (3, 4)');
	SELECT dsqos.create_change_stream('changes', 'v_groups');
	SELECT dsqos.create_change_stream('counts', 'v_distinct');
	SQL
sql(<<~"SQL");
	INSERT INTO plain SELECT i, CASE i % 3 WHEN 0 THEN $literal ELSE 'user' || i % 5 END, i % 4, i,
	    timestamptz '2020-01-01' + i * interval '10 s' FROM generate_series(1, 60) i;
	INSERT INTO s TABLE plain;
	SELECT dsqos.flush();
	INSERT INTO s VALUES (-1, $literal, 0, 0, '2019-01-01'), (-2, 'late', 0, 0, '2019-01-01');
	SELECT pg_notify('in_s', json_build_object('id', 'bad', 'email', $literal)::text);
	SELECT pg_notify('in_s', 'no JSON: ' || $literal);
	SQL
wait_for($node, 'SELECT count(*) FROM dsqos.dead_letter WHERE query_id = 0', 2);
wait_for($node, "SELECT count(*) FROM $_", sql("SELECT count(*) FROM plain WHERE at < (SELECT max(at) - interval '1 min' FROM plain)"))
  for qw(v_lag v_running);
wait_for($node, 'SELECT count(*) FROM v_join', 2);
sql(<<~"SQL");
	SELECT dsqos.flush();
	SELECT dsqos.pause('s');
	INSERT INTO s VALUES (61, $literal, 0, 0, '2020-01-02'), (62, 'waits', 0, 1, '2020-01-02');
	ANALYZE;
	SQL

my $erase = "dsqos.erase('s', 'email', $literal)";
my $before = holders();
my $total = sql('TABLE v_total');

like($before, qr/$_/, "the value is stored in $_")
  for qw(dead_letter passed_key straggler _held_ running_0_keys running_0_rows _window_ _results public.s public.changes);
sql("BEGIN; SELECT FROM $erase; ROLLBACK");
is(holders(), $before, 'a rollback undoes it');

sql('CREATE ROLE other; GRANT USAGE ON SCHEMA dsqos TO other; GRANT ALL ON s TO other');
like(error_of($node, "SET ROLE other; SELECT $erase"), qr/^42501/, 'only the owner may erase');
like(error_of($node, "SELECT dsqos.erase('s', 'mail', 'x')"), qr/no stored column "mail"/, 'a wrong column');
like(error_of($node, "SELECT dsqos.erase('s', 'id', 'x')"), qr/^22P02/, 'a value of another type');

is(sql("SELECT place FROM $erase WHERE NOT complete"), 'table sink', 'only an action\'s table is in doubt');
is(holders(), '', 'the dump no longer has the value');
is(sql("SELECT count(*) FROM pg_stats p WHERE tablename <> 'plain' AND p::text ~* 'secret.example'"), 0, 'nor have the statistics');
is(sql("SELECT count(*) FROM dsqos_stats_queries q WHERE q::text ~ 'secret'"), 0, 'nor has an error');
is(sql('TABLE v_total'), $total, 'totals keep the rows\' share');
is( sql(
		differences(
			"SELECT email, count FROM $_ WHERE email <> 'late'",
			"SELECT email, count(*) FROM plain WHERE email <> $literal GROUP BY 1")),
	0,
	"$_ keeps everyone else"
) for 'v_groups', 'v_below v (email)';
is(sql("SELECT email, count FROM changes WHERE dsqos_change = 'delete'"), '|', 'the delete carries only nulls');
is( sql(differences("SELECT page, count FROM counts WHERE dsqos_change = 'update' AND dsqos_previous IS NULL", 'TABLE v_distinct')),
	0, 'a group that loses a value is an update');
sql("SELECT dsqos.resume('s'); SELECT dsqos.flush()");
wait_for($node, 'SELECT count(*) FROM v_lag WHERE id = 59', 1);
is(sql("SELECT count FROM v_groups WHERE email = 'waits'"), 1, 'the stream goes on');
is(holders(), '', 'and the value does not come back');

sql(<<~"SQL");
	SELECT dsqos.create_stream('u', 'email text, k int', logged => true, channel => 'in_u');
	CREATE TABLE copies (email text);
	SELECT dsqos.create_view(name, sql) FROM (VALUES
	    ('w_array', 'SELECT k, array_agg(email || k) FROM u GROUP BY 1'),
	    ('w_max', 'SELECT max(email) FROM u'),
	    ('w_upper', 'SELECT upper(email), count(*) FROM u GROUP BY 1'),
	    ('w_clean', 'SELECT email FROM u')) v (name, sql);
	SELECT dsqos.create_view('w_pairs', 'SELECT a.email, upper(b.email) FROM u a JOIN u b USING (k)', window_rows => 10);
	SELECT dsqos.create_action('copy', 'INSERT INTO copies SELECT email FROM u');
	INSERT INTO u VALUES ($literal, 1), ('a', 1);
	NOTIFY in_u, '{"email": "o''neil\@\\u0073ecret';
	SELECT dsqos.flush();
	SQL
wait_for($node, "SELECT count(*) FROM dsqos.dead_letter WHERE stream = 'u'::regclass", 1);
is( sql("SELECT string_agg(place, ', ' ORDER BY place) FROM dsqos.erase('u', 'email', $literal) WHERE NOT complete"),
	'dead letters of stream u, table copies, view w_array, view w_max, view w_pairs, view w_upper',
	'it says where the value may remain');
sql('DROP VIEW w_array, w_max, w_pairs, w_upper; TRUNCATE copies');
is(holders(), '', 'and it remains nowhere else');

sql(<<~'SQL');
	SELECT dsqos.create_stream('mine', 'email text');
	ALTER TABLE mine OWNER TO other;
	SELECT dsqos.create_action('feed', 'INSERT INTO u SELECT email FROM mine');
	SQL
is( sql("SET ROLE other; SELECT place FROM dsqos.erase('mine', 'email', 'a') WHERE NOT complete"),
	'stream u', 'another\'s stream is reported');
is(sql('TABLE w_clean'), 'a', 'and left alone');

sql(<<~'SQL');
	SELECT dsqos.create_stream('prices', 'k int, price int', update_key => '{k}', update_column => 'price', update_delta => 10);
	SELECT dsqos.create_view('passed', 'SELECT count(*) FROM prices');
	INSERT INTO prices VALUES (1, 1), (1, 2);
	SELECT dsqos.flush();
	SELECT dsqos.erase('prices', 'k', '1');
	INSERT INTO prices VALUES (1, 3);
	SELECT dsqos.flush();
	SQL
is(sql('TABLE passed'), 2, 'the update filter forgets the key');

sql(<<~'SQL');
	SELECT dsqos.create_stream(name, 'who text, k int, at timestamptz', event_time => 'at', watermark => 'data',
	    grace => '0 s') FROM unnest('{placed,paid}'::text[]) name;
	SELECT dsqos.create_view('unpaid', 'SELECT k FROM placed o WHERE NOT EXISTS (SELECT FROM paid p WHERE p.k = o.k AND p.who <> o.who)',
	    window_time => '1 min');
	SELECT dsqos.create_view('payers', 'SELECT k, paid.who FROM placed LEFT JOIN paid USING (k)', window_time => '1 min');
	INSERT INTO placed SELECT 'shop', k, '2020-01-01' FROM generate_series(1, 3) k;
	INSERT INTO paid VALUES ('ann', 1, '2020-01-01');
	SELECT dsqos.flush();
	SELECT dsqos.pause('paid');
	INSERT INTO paid VALUES ('ann', 2, '2020-01-01');
	SELECT dsqos.erase('paid', 'who', 'ann');
	SELECT dsqos.resume('paid');
	INSERT INTO placed VALUES ('shop', 4, '2020-01-02');
	INSERT INTO paid VALUES ('bo', 4, '2020-01-02');
	SELECT dsqos.flush();
	SQL
for my $view (qw(unpaid payers))
{
	wait_for($node, "SELECT count(*) FROM $view WHERE k = 3", 1);
	is(sql("SELECT k FROM $view WHERE k < 4"), 3, "$view: an erased partner, stored or waiting, makes no absence");
}

sql("INSERT INTO paid VALUES ($literal, 5, '2019-01-01'); SELECT dsqos.flush(); ALTER TABLE paid RENAME who TO payer");
is(holders(), 'dsqos.straggler', 'a straggler has the value');
sql("SELECT dsqos.erase('paid', 'payer', $literal)");
is(holders(), '', 'and loses it by the column\'s new name');

my $sampled = "SELECT count(*) > 0 FROM dsqos.histogram('sampled', 'k')";

sql("SELECT dsqos.create_stream('sampled', 'k int'); SELECT dsqos.create_view('n_sampled', 'SELECT count(*) FROM sampled')");
wait_for($node, "WITH more AS (INSERT INTO sampled SELECT 7 FROM generate_series(1, 100)) $sampled");
sql("SELECT dsqos.flush(); SELECT dsqos.erase('sampled', 'k', '7')");
is(sql($sampled), 'f', 'the sample is emptied');

sql(<<~'SQL');
	SELECT dsqos.create_stream('busy', 'k int');
	SELECT dsqos.create_view('by_key', 'SELECT k, count(*) FROM busy GROUP BY 1');
	SELECT dsqos.create_change_stream('busy_changes', 'by_key');
	SELECT dsqos.create_view('seen', 'SELECT k, count(*) FROM busy_changes GROUP BY 1');
	SQL
$node->pgbench(
	'--no-vacuum --client=4 --transactions=100 --random-seed=1',
	0,
	[qr{processed: 400/400}],
	[qr/\A[^\n]*random seed[^\n]*\n\z/],
	'erase and DELETE under load',
	{
		'erase_insert@4' => 'INSERT INTO busy SELECT i % 4 FROM generate_series(1, 200) i',
		'erase_erase' => "SELECT dsqos.erase('busy', 'k', '1')",
		'erase_delete' => 'DELETE FROM by_key WHERE k = 2'
	});
sql("SELECT dsqos.flush(); SELECT dsqos.erase('busy', 'k', '1')");
is( sql('SELECT count(*), count(DISTINCT count) FROM by_key WHERE k <> 2'),
	'2|1', 'the other keys lose nothing');
never_crashed($node);

done_testing();
