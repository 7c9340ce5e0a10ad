# A dump made by 0.1.0 restores into today's version, and everything in it goes on working.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;
use Dsqos qw(sql);
use Operator qw(never_crashed);
use Upgrade qw(offer_version start_restored check_stored check_functions check_mending);

my $node = start_restored();

is(sql(q{SELECT installed_version = default_version
		FROM pg_available_extensions WHERE name = 'dsqos'}), 't', 'the dump installs the newest version');
is(sql(q{SELECT has_function_privilege('analyst', 'dsqos.reserve'::regproc, 'EXECUTE')}),
	't', 'its grant on reserve holds');
check_stored($node, 'postgres', 'after a restore');
check_functions('postgres', 'after a restore');

is(sql(<<~'SQL'), 'balances', 'a wrong result would be noticed');
	BEGIN;
	UPDATE balances SET total = total + 1 WHERE k = 0;
	SELECT split_part(wrong_results(), ' ', 1);
	ROLLBACK;
	SQL

check_mending($node, 'postgres', 'after a restore');

# A dump names a function by all of its arguments, and these have gained some.
my $LONGER = q{unnest('{dsqos.create_stream,dsqos.attach_stream,dsqos.alter_stream,dsqos.create_view,
	dsqos.alter_query}'::regproc[]) f};
my ($filter) = slurp_file('docs/upgrading.md') =~ /\bsed -E '(.*?)'/;
my $dump = $node->basedir . '/granted.sql';

offer_version($node, '0.1.0');
sql("CREATE DATABASE $_") for qw(granted as_dumped filtered);
sql(<<~"SQL", 'granted');
	CREATE EXTENSION dsqos VERSION '0.1.0';
	SELECT format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', f), format('GRANT EXECUTE ON FUNCTION %s TO analyst', f)
	FROM $LONGER \\gexec
	SQL
$node->command_ok([ 'pg_dump', '-f', $dump, $node->connstr('granted') ], "grants on 0.1.0's functions are dumped");
like(($node->psql('as_dumped', slurp_file($dump)))[2],
	qr/function dsqos\.\w+\(.*does not exist/, 'they do not restore as they are');
sql((run_command([ 'sed', '-E', $filter, $dump ]))[0], 'filtered');
is(sql(<<~"SQL", 'filtered'), join("\n", ('t|f') x 5), "but do through the manual's filter");
	SELECT has_function_privilege('analyst', f, 'EXECUTE'), has_function_privilege('public', f, 'EXECUTE') FROM $LONGER
	SQL

never_crashed($node);

done_testing();
