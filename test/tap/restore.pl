# Streams, options, queries, results, windows, waiting rows and dead letters come through each
# kind of restore and through pg_upgrade.  The first server is of an earlier version if one is installed.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(command_ok run_command slurp_file);
use Test::More;
use Dsqos qw(start_node session);
use Operator qw(error_of finding never_crashed);

my $old = start_node('old', old => defined $ENV{DSQOS_OLD_BINDIR}, conf => 'dsqos.admission = off');
my $new = start_node('new', preload => 1, extension => 0, conf => 'dsqos.admission = off');

$_->safe_psql('postgres', 'CREATE ROLE author; CREATE ROLE backup LOGIN IN ROLE pg_read_all_data') for $old, $new;
$old->safe_psql('postgres', <<'SQL');
GRANT USAGE ON SCHEMA dsqos TO author;
CREATE SCHEMA "App" AUTHORIZATION author;
CREATE TABLE copies (k int PRIMARY KEY, n int);
CREATE TABLE fired (k int);
GRANT ALL ON copies, fired TO author;
CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO public.fired VALUES (NEW.k); RETURN NULL; END';
CREATE TRIGGER fire AFTER INSERT ON copies FOR EACH ROW EXECUTE FUNCTION fire();

SET ROLE author;
SET search_path = "App", public;
CREATE TABLE divisor AS SELECT 0 AS d;
CREATE TABLE pairs (k int, label text);
SELECT dsqos.create_stream('a', 'k int, n int', logged => true, deadline => '3 s', priority => 2,
                           channel => 'a', max_backlog => 5000, on_full => 'error');
SELECT dsqos.create_stream('"B"', 'k int, label text', update_key => '{label}', update_column => 'k',
                           update_delta => 1, step_mode => 'geometric');
SELECT dsqos.create_stream('paused', 'k int');
SELECT dsqos.create_action('copies', $$
    INSERT INTO copies TABLE a ON CONFLICT (k) DO UPDATE SET n = copies.n + excluded.n$$);
SELECT dsqos.create_action('pairs', 'INSERT INTO pairs SELECT k, label FROM a JOIN "B" USING (k)',
                           window_time => '1 day');
SELECT dsqos.create_view('sums', 'SELECT k % 2 AS odd, avg(n)::int, count(*) FROM a GROUP BY 1', retain => '1 day');
SELECT dsqos.create_view('latest', 'SELECT sum(n) FROM a', window_rows => 3);
SELECT dsqos.create_view('quotients', 'SELECT sum(n / (d + k - 1)) FROM a, divisor');
SELECT dsqos.create_view('paused_count', 'SELECT count(*) FROM paused');
INSERT INTO a VALUES (1, 10), (2, 20);
INSERT INTO "B" VALUES (3, 'three');
NOTIFY a, 'no JSON';
SELECT dsqos.flush();
SELECT dsqos.pause('paused');
INSERT INTO paused VALUES (1), (2);
SQL

my $definitions = <<'SQL';
SELECT * FROM dsqos_streams ORDER BY stream::text;
SELECT * FROM dsqos_queries ORDER BY name;
SELECT * FROM dsqos_dead_letters ORDER BY id;
SQL
my $defined = $old->safe_psql('postgres', $definitions);

# A row waits in a running stream, behind a lock that lets the dump through.
my $holder = session($old);
$holder->query_safe('BEGIN; LOCK copies IN SHARE MODE');
$old->safe_psql('postgres', 'INSERT INTO "App".a VALUES (3, 30)');

# Recent minor releases give every column an option that earlier minor releases of a later
# version reject.
if ($new->psql('postgres', 'CREATE TEMP TABLE t (a int); ALTER TABLE t ALTER a SET (pg_attver = 1)'))
{
	$old->safe_psql('postgres', q{UPDATE pg_attribute SET attoptions = NULL WHERE attoptions[1] ^@ 'pg_attver='});
}

my ($plain, $archive) = map { $new->basedir . "/$_" } qw(plain archive);
command_ok([ qw(pg_dump -U backup -f), $plain, $old->connstr('postgres') ], 'a plain dump, by no superuser');
command_ok([ qw(pg_dump -Fd -j 2 -f), $archive, $old->connstr('postgres') ], 'a parallel dump');
$holder->quit;

sub check
{
	my ($node, $database, $how) = @_;

	is($node->safe_psql($database, $definitions), $defined, "$how: definitions and dead letters");
	is($node->safe_psql($database, <<~'SQL'), <<~'ROWS' =~ s/\n\z//r, "$how: old results meet new rows");
		SET search_path = "App", public;
		\o /dev/null
		SELECT dsqos.start(), dsqos.resume('paused');
		NOTIFY a, '{"k": 2, "n": 40}';
		INSERT INTO "B" VALUES (1, 'one');
		SELECT dsqos.flush();
		UPDATE divisor SET d = 1;
		SELECT dsqos.retry('quotients'), dsqos.create_view('added', 'SELECT count(*) FROM a');
		\o
		SELECT 'copies', array_agg(n ORDER BY k), (SELECT count(*) FROM fired) FROM copies;
		SELECT 'pairs', array_agg(label ORDER BY k) FROM pairs;
		SELECT 'sums', * FROM sums ORDER BY odd;
		SELECT 'others', * FROM latest, quotients, paused_count;
		SELECT 'letters', payload FROM dsqos_dead_letters;
		SQL
		copies|{10,60,30}|3
		pairs|{one,three}
		sums|0|30|2
		sums|1|20|2
		others|90|85|2
		letters|no JSON
		ROWS
	return;
}

$new->safe_psql('postgres', "CREATE DATABASE $_") for qw(plain parallel watched);
$new->safe_psql('plain', "\\i $plain");
check($new, 'plain', 'plain');

$new->command_ok([ qw(pg_restore --exit-on-error -j 3 -d parallel), $archive ], 'a parallel restore');
check($new, 'parallel', 'parallel');

for my $options ([], ['--single-transaction'], [qw(-j 3)])
{
	$new->safe_psql('parallel', 'DROP VIEW "App".added');
	$new->command_ok([ qw(pg_restore --exit-on-error --clean --if-exists -d parallel), @$options, $archive ],
		"--clean @$options over a running database");
	check($new, 'parallel', "--clean @$options");
}

$new->safe_psql('parallel', 'DROP VIEW "App".added');
my (undef, $complaints) = run_command([ qw(pg_restore --clean -d), $new->connstr('parallel'), $archive ]);
is(join('', grep { /ERROR/ && !/query_\d+\S* does not exist/ } split /^/, $complaints),
	'', '--clean without --if-exists misses only the stored objects that went with their query');
check($new, 'parallel', '--clean without --if-exists');

# Monitoring starts the worker when the rows are there, but no index, trigger or grant.
my ($first_half, $second_half) = slurp_file($plain) =~ /\A(.*?)(^-- Name: [^\n]*Type: CONSTRAINT.*)/ms;
my $restorer = session($new, 'watched');
$restorer->query_safe($first_half =~ s/^\\restrict.*//mr);
like(error_of($new, q{SELECT dsqos.flush('"App".a', '300 ms')}, 'watched'),
	qr/timed out/, 'a stream is left alone while it is being restored');
like(finding($new, 'blocked_streams', 'watched'), qr/has restored streams/, 'and health says why');
$restorer->query_safe($second_half =~ s/^\\unrestrict.*//mr);
$restorer->query_safe('DELETE FROM "App".paused WHERE false');
isnt(finding($new, 'blocked_streams', 'watched'), 'ok', 'writing to a stream does not end a restore');
$restorer->query_safe('SELECT dsqos.flush()');
check($new, 'watched', 'watched');
$restorer->quit;
never_crashed($new);
$new->stop;

my $checksums = $old->safe_psql('postgres', 'SHOW data_checksums') eq 'on';
my $upgraded = PostgreSQL::Test::Cluster->new('upgraded');
$upgraded->init(extra => [ $checksums || $upgraded->pg_version < 18 ? () : '--no-data-checksums' ]);
$old->stop;
$_->append_conf('postgresql.conf', 'shared_preload_libraries = dsqos') for $old, $upgraded;
chdir $upgraded->basedir or die "cannot enter the new server's directory: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync',
		'-b' => $old->config_data('--bindir'),
		'-B' => $upgraded->config_data('--bindir'),
		'-d' => $old->data_dir,
		'-D' => $upgraded->data_dir,
		'-s' => $upgraded->host,
		'-p' => $old->port,
		'-P' => $upgraded->port
	],
	'pg_upgrade from ' . $old->pg_version . ' to ' . $upgraded->pg_version);
chdir $ENV{TESTDIR} or die "cannot return to the checkout: $!";
$upgraded->start;
check($upgraded, 'postgres', 'pg_upgrade');

done_testing();
