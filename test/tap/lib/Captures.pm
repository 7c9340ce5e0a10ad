# A table t, its signed capture s, and a view v of that.
package Captures;

use strict;
use warnings;

use Dsqos qw(sql differences);
use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw($TOTALS $CAPTURE $BACKFILL $PARTITIONED start_over follows);

our $TOTALS = 'SELECT k, sum(dsqos_sign) AS n, sum(x * dsqos_sign) AS total FROM s GROUP BY k';
our $CAPTURE = "SELECT dsqos.capture('s', 't', signed => true); SELECT dsqos.create_view('v', '$TOTALS');";
our $BACKFILL = q{SELECT dsqos.backfill('v', 'SELECT * FROM t');};
our $PARTITIONED = <<~'SQL';
	CREATE TABLE t (k int, x int) PARTITION BY RANGE (k);
	CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (10);
	CREATE TABLE t1 (gone text, x int, k int); ALTER TABLE t1 DROP gone;
	ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (10) TO (20);
	SQL

# Empties the schema app, which the server's search_path must start with, and runs a script.
sub start_over
{
	my ($script) = @_;

	sql("DROP SCHEMA IF EXISTS app CASCADE; CREATE SCHEMA app; GRANT ALL ON SCHEMA app TO PUBLIC; $script");
	return;
}

# Runs a script, and tests that v then equals its SELECT over t.
sub follows
{
	my ($script, $name, $database) = @_;
	my $compare = differences('SELECT * FROM v WHERE n <> 0 OR total <> 0', 'SELECT k, count(*), sum(x) FROM t GROUP BY k');

	sql($script, $database);
	is(sql("SELECT dsqos.flush(); $compare", $database), 0, $name);
	return;
}

1;
