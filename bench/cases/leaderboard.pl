# Reading the top ten of a million groups by an indexed sum, and what the index costs the worker.
# TYPES lists the types to sum; the state of a sum of bigint is the costlier to index.
use strict;
use warnings;

use Bench qw(:all);

my ($GROUPS, $UPDATES, $READS) = (1_000_000, 300_000, 2_000);

# Each read is planned anew, as a client's would be.
sub read_us
{
	my ($query) = @_;

	return 1e6 / $READS
	  * timed(sub { sql("DO \$\$BEGIN FOR i IN 1 .. $READS LOOP EXECUTE $query; END LOOP; END\$\$") });
}

# The worker's time for each of so many rows with that key.
sub row_us
{
	my ($key, $rows) = @_;
	my $before_s = worker_cpu_s();

	sql("INSERT INTO s SELECT $key, 1 + random() * 100000 FROM generate_series(1, $rows) AS i");
	sql('SELECT dsqos.flush()');
	return 1e6 * (worker_cpu_s() - $before_s) / $rows;
}

# First each row makes a group, and then each goes to a random one.
sub measure
{
	my ($type, $indexed) = @_;
	my $top = 'SELECT * FROM v ORDER BY total DESC LIMIT 10';

	clean_slate();
	sql("SELECT dsqos.create_stream('s', 'k int, x $type')");
	sql(q{SELECT dsqos.create_view('v', 'SELECT k, sum(x) AS total FROM s GROUP BY k')});
	sql(q{SELECT dsqos.create_index('by_total', 'v', 'total DESC')}) if $indexed;
	sql('SELECT dsqos.flush()');
	sql('SELECT setseed(0.5)');

	my %result = (
		new_us => row_us('i', $GROUPS),
		update_us => row_us("1 + floor(random() * $GROUPS)", $UPDATES));
	return \%result if !$indexed;

	verify('the top ten', sql("SELECT sum(total) FROM ($top) AS t"),
		sql('SELECT sum(total) FROM (SELECT total FROM v ORDER BY total + 0 DESC LIMIT 10) AS t'));
	$result{top_us} = read_us("'$top'");
	$result{key_us} = read_us(q{'SELECT * FROM v WHERE k = ' || i * 199});
	return \%result;
}

start_server('dsqos.admission = off');

my (@lines, @targets);
for my $type (split q{ }, $ENV{TYPES} // q{bigint})
{
	my $plain = medians(map { measure($type, 0) } rounds(1));
	my $cost = medians(map { measure($type, 1) } rounds(1));

	push @lines,
	  [ "sum($type)", map { sprintf '%.1f us', $_ } @{$cost}{qw(key_us top_us)},
		map { ($plain->{$_}, $cost->{$_}) } qw(new_us update_us) ];
	push @targets,
	  [ "the top ten by sum($type), in look-ups by key", $cost->{top_us} / $cost->{key_us}, '<=', 5 ],
	  [ "a new group with an index on sum($type), over one without", $cost->{new_us} / $plain->{new_us}, '<=', 1.6 ],
	  [ 'an update with it, over one without', $cost->{update_us} / $plain->{update_us}, '<=', 1.6 ];
}
table([ 'Aggregate', 'A look-up by key', 'The top ten', 'A new group', 'Indexed', 'An update', 'Indexed' ], @lines);
target(@$_) for @targets;
