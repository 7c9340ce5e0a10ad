# Today's library runs on 0.1.0's catalog and data, which are then updated.  They come
# from the kept install script and dump, so this needs no git history.
use strict;
use warnings;

use Test::More;
use DsqosClient qw(use_node run_client);
use Upgrade qw(start_restored check_update);

my $node = start_restored('0.1.0');

use_node($node);
like(run_client(qw(top --once))->{out}, qr/^\S*paused_logged +paused /m, 'dsqos top reads the old catalog');
check_update($node);

done_testing();
