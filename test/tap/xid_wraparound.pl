# A stream's space is reclaimed after it has been idle for more than 2^31 transactions.
use strict;
use warnings;

use FindBin qw($RealBin);
use PostgreSQL::Test::Utils qw(append_to_file run_command);
use Test::More;
use Time::HiRes qw(sleep time);
use Dsqos qw(start_node sql);
use Operator qw(finding worker_pid never_crashed);

my $node = start_node('main', conf => "autovacuum = off\n");
my $module = $node->basedir . '/skip_xids';
my ($headers) = run_command([qw(pg_config --includedir-server)]);

# The new ID is the first on a page of each log, so the server makes those pages.
append_to_file("$module.c", <<'C');
#include "postgres.h"
#include "access/transam.h"
#include "fmgr.h"
#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache
#endif
PG_MODULE_MAGIC;
PG_FUNCTION_INFO_V1(skip_xids);
Datum
skip_xids(PG_FUNCTION_ARGS)
{
	TransamVariables->nextXid.value = (TransamVariables->nextXid.value + 900000000) & ~UINT64CONST(0xFFFFF);
	PG_RETURN_VOID();
}
C
$node->command_ok(
	[ qw(cc -shared -fPIC -idirafter), "$RealBin/../../mk/include", "-I$headers", '-o', "$module.so", "$module.c" ],
	'compiled');

sql(<<"SQL");
CREATE FUNCTION skip_xids() RETURNS void LANGUAGE c AS '$module.so';
ALTER DATABASE template0 ALLOW_CONNECTIONS true;
SELECT dsqos.create_stream('s', 'n int');
SELECT dsqos.create_view('total', 'SELECT count(*) FROM s');
SELECT dsqos.flush();
INSERT INTO s VALUES (1);
SELECT dsqos.flush();
SQL
my $worker = worker_pid($node);

# These pages are too few to be reclaimed yet, so the worker remembers who emptied them.
sql('INSERT INTO s SELECT generate_series(1, 1000); SELECT dsqos.flush()');
for (1 .. 3)
{
	sql('SELECT skip_xids(); SELECT pg_current_xact_id()');
	sql('VACUUM FREEZE', $_) for qw(template0 template1 postgres);
}
cmp_ok(sql('SELECT pg_current_xact_id()'), '>', 2**31 + 2**20, 'the transactions have passed');

sql('INSERT INTO s SELECT generate_series(1, 100000); SELECT dsqos.flush()');
is(sql('TABLE total'), 101_001, 'rows are processed');
my $give_up_at = time + 20;
sleep 0.1 while sql(q{SELECT pg_relation_size('s')}) > 2**20 && time < $give_up_at;
cmp_ok(sql(q{SELECT pg_relation_size('s')}), '<=', 2**20, 'their space is reclaimed');
is(finding($node, 'old_snapshot'), 'ok', 'no snapshot is blamed');
is(worker_pid($node), $worker, 'one worker ran throughout');
never_crashed($node);

done_testing();
