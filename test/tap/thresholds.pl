# The update thresholds, row for row against the rule as the manual states it.
# With TRACE naming a CSV file whose header is "timestamp,value", also on that file.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node);
use Streams qw(stats_of);

my $node = start_node('main', conf => 'dsqos.controller = off');

# A row is {id, key, value, at}.  Returns the ids that pass.
sub passing
{
	my ($rule, $rows) = @_;
	my (%latest, @ids);

	for my $row (@$rows)
	{
		my $key = join '/', map { $row->{$_} // 'null' } @{ $rule->{key} };

		next if $latest{$key} && !is_update($rule, $latest{$key}, $row);
		$latest{$key} = $row;
		push @ids, $row->{id};
	}
	return \@ids;
}

sub is_update
{
	my ($rule, $old, $new) = @_;

	return 1 if $rule->{interval_us} && $new->{at} - $old->{at} >= $rule->{interval_us};
	return 0 unless $rule->{change} || $rule->{delta};
	return (defined $old->{value} xor defined $new->{value})
	  unless defined $old->{value} && defined $new->{value};
	return
	  abs($new->{value} - $old->{value}) >=
	  ($rule->{delta} // $rule->{change} * abs($old->{value}));
}

sub options
{
	my ($rule) = @_;

	return join '',
	  map { ", $_" } (
		"update_key => '{" . join(',', @{ $rule->{key} }) . "}'",
		$rule->{change} ? "update_column => 'value', update_change => $rule->{change}" : (),
		$rule->{delta} ? "update_column => 'value', update_delta => $rule->{delta}" : (),
		$rule->{interval_us} ? "update_interval => '$rule->{interval_us} us'" : ());
}

$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE input (id int PRIMARY KEY, site text, sensor int, value float8);
	CREATE TABLE passed (id int, site text, at timestamptz);
	CREATE SEQUENCE batches;

	-- Rolls back one batch in four, after the filter has seen it.
	CREATE FUNCTION stumble() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
	    IF nextval('batches') % 4 = 2 THEN RAISE deadlock_detected; END IF;
	END $$;
	SQL

sub load_input
{
	my ($rows) = @_;
	my $lines = join '', map {
		join("\t", map { $_ // '\N' } @{$_}{qw(id site sensor value)}) . "\n"
	} @$rows;

	$node->safe_psql('postgres', "TRUNCATE input; COPY input FROM STDIN;\n$lines\\.\n");
	return;
}

# Sends the input in so many commits.  Each begins with a row of a new key, which always passes
# and so tells when the commit arrived.
sub check
{
	my ($name, $rule, $rows, $commits) = @_;
	my $size = int(@$rows / $commits) + 1;
	my $send = '';

	for my $commit (0 .. $commits - 1)
	{
		my $marker =
		  $rule->{interval_us} ? "SELECT -1 - $commit, 'mark $commit', 0, 0 UNION ALL" : '';

		$send .=
		  "INSERT INTO s $marker (SELECT * FROM input WHERE id / $size = $commit ORDER BY id);\n";
		$send .= "SELECT dsqos.flush();\n" if $commit % 5 == 0;
	}
	$node->safe_psql('postgres', <<~"SQL");
		SET client_min_messages = warning;
		SELECT dsqos.drop_stream('s', cascade => true, if_exists => true);
		TRUNCATE passed;
		ALTER SEQUENCE batches RESTART;
		SELECT dsqos.create_stream('s', 'LIKE input' @{[options($rule)]});
		SELECT dsqos.create_action('copy', 'INSERT INTO passed SELECT id, site, dsqos.arrival_time() FROM s');
		SELECT dsqos.create_action('stumble', 'SELECT stumble(), count(*) FROM s');
		$send
		SELECT dsqos.flush();
		SQL

	my @times = split /\n/,
	  $node->safe_psql('postgres',
		'SELECT (extract(epoch FROM at) * 1e6)::bigint FROM passed WHERE id < 0 ORDER BY id DESC');
	$_->{at} = $times[ int($_->{id} / $size) ] for @$rows;

	my $expected = passing($rule, $rows);
	my $filtered = @$rows - @$expected;

	note "$name: ", scalar @$expected, ' of ', scalar @$rows, ' pass';
	is_deeply(
		[   split /\n/,
			$node->safe_psql('postgres', 'SELECT id FROM passed WHERE id >= 0 ORDER BY id') ],
		$expected,
		"$name: the same rows pass");
	is( stats_of(
			$node, 's',
			'filtered, filtered > 0, arrived - processed, (SELECT last_value > 2 FROM batches)'),
		"$filtered|t|$filtered|t",
		"$name: the rest count as filtered, though batches were rolled back");
	return;
}

# Random walks in steps of a quarter, so that many rows land just on a threshold, and on zero.
srand 4;
my (@walk, %level);
for my $id (0 .. 5999)
{
	my $site = ('north', 'North', undef, 'x' x 300)[ rand 4 ];
	my $sensor = (1, 2, undef)[ rand 3 ];
	my $value = $level{ ($site // '') . ($sensor // '') } += (int(rand 7) - 3) / 4;

	push @walk,
	  { id => $id, site => $site, sensor => $sensor, value => rand() < 0.15 ? undef : $value };
}
load_input(\@walk);
check('absolute', { key => [qw(site sensor)], delta => 1.5 }, \@walk, 20);
check('relative', { key => [qw(site sensor)], change => 0.25 }, \@walk, 20);
check('no key', { key => [], delta => 4 }, \@walk, 20);
check('interval', { key => ['site'], interval_us => 2000 }, \@walk, 20);
check(
	'interval or change',
	{ key => [qw(site sensor)], change => 0.5, interval_us => 2000 },
	\@walk, 20);

my @lines = $ENV{TRACE} && -f $ENV{TRACE} ? split /\r?\n/, slurp_file($ENV{TRACE}) : ();
if (@lines && shift(@lines) eq 'timestamp,value')
{
	my @trace = map { { id => $_, value => (split /,/, $lines[$_])[1] } } 0 .. $#lines;

	load_input(\@trace);
	check("trace, change $_", { key => [], change => $_ }, \@trace, 30) for 0.01, 0.05;
	check("trace, delta $_", { key => [], delta => $_ }, \@trace, 30) for 1, 5;
}

done_testing();
