# Today's library runs on 0.1.0's catalog and data, which are then updated.  They come
# from the kept install script and dump, so this needs no git history.
use strict;
use warnings;

use Test::More;
use Upgrade qw(start_restored check_update);

check_update(start_restored('0.1.0'));

done_testing();
