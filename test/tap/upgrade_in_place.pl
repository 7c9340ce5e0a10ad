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

$node->stop;
delete $node->{_install_path};
$node->start;
check_update($node);

done_testing();
