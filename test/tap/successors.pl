# Under load, the work goes to another worker, to a promoted standby, and to a restored dump.  Every
# result must be exact, and each window, session and absence come once.  SEED=n chooses another load.
use strict;
use warnings;

use Test::More;
use Chaos;

my $chaos = Chaos->new(seed => $ENV{SEED} // 1, rate => 200);

$chaos->move;
$chaos->promote;
$chaos->restore;
$chaos->check;

done_testing();
