# Generated views still equal their SELECTs after each of several changes of type.
# DSQOS_SEED chooses other queries and rows.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences);
use Operator qw(never_crashed);
use RandomViews qw($COLUMNS $SETUP random_select random_row);

my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => "jit = off\nclient_min_messages = error\ndsqos.admission = off");
my (%expected, $creates);

for my $number (1 .. 40)
{
	my $select = random_select();
	my ($option, $source) = ('', 'history');

	$option = ", window_time => '1 h'" if $number % 4 == 1;
	($option, $source) = (', window_rows => 35', '(TABLE history ORDER BY id DESC LIMIT 35)') if $number % 4 == 2;
	$expected{"v$number"} = $select =~ s/%S/$source/gr;
	$creates .= "SELECT dsqos.create_view('v$number', \$\$@{[ $select =~ s/%S/arrivals/gr ]}\$\$$option);";
}
sql("$SETUP SELECT dsqos.create_stream('arrivals', '$COLUMNS', batch_timeout => '1 min'); CREATE TABLE history ($COLUMNS); $creates");

my $last_id = 0;

sub feed
{
	my $rows = join ', ', map { random_row(++$last_id) } 1 .. 25;

	return sql("WITH new AS (INSERT INTO history VALUES $rows RETURNING *) INSERT INTO arrivals TABLE new; SELECT dsqos.flush()");
}

feed();
for my $script (
	'ALTER TABLE %S ALTER k TYPE int8, ALTER t TYPE varchar, ALTER tags TYPE int8[]; ALTER TABLE names ALTER name TYPE varchar(9)',
	'ALTER TABLE %S ALTER big TYPE numeric, ALTER id TYPE int8, ALTER t TYPE text; ALTER TABLE names ALTER k TYPE int8',
	'ALTER TABLE %S ALTER big TYPE int8, ALTER k TYPE int2, ALTER id TYPE int, ALTER at TYPE timestamptz(0)')
{
	sql($script =~ s/%S/$_/r) for qw(arrivals history);
	feed();

	my @names = sort keys %expected;
	my @counts = split /\n/, sql(join ';', map { differences("TABLE $_", $expected{$_}) } @names);

	is_deeply([ map { $expected{$_} } grep { shift(@counts) ne '0' } @names ], [], $script);
}
is(sql('SELECT min(message) FROM dsqos_dead_letters'), '', 'no row has failed');
never_crashed($node);

done_testing();
