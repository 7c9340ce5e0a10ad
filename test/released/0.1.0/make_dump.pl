# Has the real 0.1.0 run fill.sql, and writes its dump to results/dump.sql.  Use
# PostgreSQL 15, so that every supported version can restore it:
#
#   RELEASED=1 scripts/with-install prove test/released/0.1.0/make_dump.pl
#   cp results/dump.sql test/released/0.1.0/
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Upgrade qw(start_released check_stored);

my $node = start_released();
check_stored($node, 'postgres', 'in 0.1.0');

my ($dump, $errors) = run_command([ 'pg_dump', $node->connstr('postgres') ]);
is($errors, '', 'pg_dump succeeds');

# Not every minor release knows \restrict and pg_attver.  The rest only takes room.
$dump =~ s/^\\(?:un)?restrict .*\n?//gm;
$dump =~ s/^ALTER .* SET \(pg_attver=.*\);\n//gm;
$dump =~ s/^--\n-- (?:Data for )?Name: .*\n--\n//gm;
$dump =~ s/\n{3,}/\n\n/g;

mkdir 'results';
append_to_file('results/dump.sql', $dump);
done_testing();
