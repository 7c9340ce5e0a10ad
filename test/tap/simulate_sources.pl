# In "dsqos simulate", streams come and go, and can be made to ask for admission only once.
use strict;
use warnings;

use DsqosClient qw(run_client save_file);
use List::Util qw(sum0);
use Test::More;

my @paper = qw(simulate --model=paper --scheduler=plain-edf --controller=pi --adaptor=uniform
  --streams=50 --duration=100s --control-period=1s);

# Returns a hash for each line of the report.
sub simulate
{
	my (@options) = @_;
	my $run = run_client(@paper, @options);
	my ($header, @lines) = split /\n/, $run->{out};
	my @rows;

	is($run->{status}, 0, "@options runs") or diag($run->{err});
	for my $line (@lines)
	{
		my %row;
		@row{ split /,/, $header } = split /,/, $line;
		push @rows, \%row;
	}
	return @rows;
}

sub near
{
	my ($value, $expected, $share, $name) = @_;

	return cmp_ok(abs($value / $expected - 1), '<=', $share, "$name: $value against $expected");
}

my $trace = save_file('even.csv', join "\n", 'seconds', (map { $_ / 100 } 0 .. 10_000), q{});

for my $arrivals ([], ['--bias=0.7'], ["--trace=$trace"])
{
	my @options = (@{$arrivals}, qw(--lifetime=10s --report=streams));
	my @open = simulate(@options);

	near(scalar @open, 50 + 50 * 100 / 10, 0.15, 'the first streams and those born later');
	near(sum0(map { $_->{load} } @open), 1.4, 0.2, 'their load');
	cmp_ok(sum0(map { $_->{load} } @open[ 0 .. 49 ]), '<', 0.7, 'the first ones go');
	cmp_ok(sum0(map { $_->{load} } @open[ -10 .. -1 ]), '<', 0.02, 'the last ones come late');

	my @once = simulate(@options, '--admission=once');

	ok((grep { $_->{refused} } @once), 'some streams are refused');
	ok((grep { $_->{arrived} } @once[ 300 .. $#once ]), 'others are admitted once load has left');
	is((grep { $_->{refused} && $_->{arrived} } @once), 0, 'each answer stands');
	is_deeply(
		[ map { $_->{arrived} + $_->{refused} } @once ],
		[ map { $_->{arrived} } @open ],
		'the same rows are offered with admission as without');
}

ok((grep { $_->{refused} && $_->{arrived} } simulate(qw(--admission=5s --report=streams))),
	'a stream that asks again can get another answer');

my @periods = simulate(qw(--lifetime=10s --load=0.2 --report=periods));
near(sum0(map { $_->{utility} } @periods) / @periods, 55, 0.2, 'only living streams have utility');

my ($alone) = simulate("--trace=$trace", qw(--streams=1 --lifetime=5s --load=0.5));
cmp_ok($alone->{load}, '<', 0.45, 'lines of a trace are left out while no stream is alive');

for my $case (
	[ '--lifetime=0', qr/--lifetime must be a time/ ],
	[ '--lifetime=1ms', qr/raise --lifetime/ ],
	[ '--admission=twice', qr/if not "once", must be a time/ ])
{
	my $run = run_client(@paper, $case->[0]);

	is($run->{status}, 1, "$case->[0] is a usage error");
	like($run->{err}, $case->[1], '... that names the cause');
}

done_testing();
