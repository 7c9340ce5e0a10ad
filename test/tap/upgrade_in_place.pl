# The real 0.1.0 fills a server, which restarts with today's library and is then updated.
use strict;
use warnings;

use Test::More;
use Dsqos qw(sql);
use Upgrade qw(start_released check_stored check_update);

plan skip_all => 'dsqos 0.1.0 is not built; upgrade_old_catalog starts from its dump'
  if !$ENV{DSQOS_RELEASED_BINDIR};

my $node = start_released();
is(sql(q{SELECT default_version FROM pg_available_extensions WHERE name = 'dsqos'}),
	'0.1.0', 'the first installation is 0.1.0');
check_stored($node, 'postgres', 'in 0.1.0');

my $counters = <<~'SQL';
	SELECT (SELECT sum(processed) FROM dsqos_stats), (SELECT sum(rows_in) FROM dsqos_stats_queries)
	SQL
my $counted = sql($counters);

$node->stop;
delete $node->{_install_path};
$node->start;
sql('SELECT dsqos.start()');
like($counted, qr/^[1-9]\d*\|[1-9]/, '0.1.0 has counted rows');
is(sql($counters), $counted, 'the counters survive the new library');
check_update($node);

# These have not been altered since the update.  Under a LIMIT, other rows would move up.
my @views = split /\n/,
  sql(q{SELECT view FROM dsqos.query WHERE view IS NOT NULL AND layout = 1 AND sql !~* 'limit'}, 'copied');
my $emptied = 0;

for my $view (@views)
{
	my ($status, $rows, $error) = $node->psql('copied', "DELETE FROM $view; SELECT count(*) FROM $view");

	like($status ? $error : $rows, qr/\A[01]\z|cannot delete from continuous view/,
		"$view is emptied, or says why not");
	$emptied += !$status;
}
cmp_ok($emptied, '>', 0, 'DELETE works on views that 0.1.0 made');

done_testing();
