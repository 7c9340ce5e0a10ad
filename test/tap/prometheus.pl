# The real exporter, with the shipped configuration and a role that has only
# pg_monitor, reports what happened; and the alert rules fire when they should.
use strict;
use warnings;

use File::Spec;
use HTTP::Tiny;
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);
use Dsqos qw(start_node);

sub on_path
{
	my ($program) = @_;

	return scalar grep { -x "$_/$program" } File::Spec->path;
}

plan skip_all => 'prometheus-sql-exporter is not installed' if !on_path('prometheus-sql-exporter');

my $node = start_node('main');
$node->safe_psql('postgres', <<'SQL');
CREATE ROLE prometheus LOGIN IN ROLE pg_monitor;
CREATE TABLE shares (share int);
SELECT dsqos.create_stream('orders', 'n int', deadline => '30 s');
SELECT dsqos.create_action('divide', 'INSERT INTO shares SELECT 100 / (n % 50) FROM orders');
SELECT dsqos.create_stream('held', 'n int', max_loss => 0.25);
INSERT INTO orders SELECT generate_series(1, 100);
INSERT INTO held SELECT generate_series(1, 7);
SELECT dsqos.flush();
SQL

my $config = PostgreSQL::Test::Utils::tempdir . '/sql_exporter.yml';
append_to_file($config, slurp_file('contrib/prometheus/sql_exporter.yml') =~ s/interval: \K\w+/200ms/r);

my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
my $exporter = do
{
	local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
	IPC::Run::start([ 'prometheus-sql-exporter', '-config.file', $config, '-web.listen-address', $address ]);
};

END
{
	local $? = $?;
	$exporter->kill_kill if $exporter;
}

# Maps "METRIC [STREAM, QUERY OR WORKER] COLUMN" to its value.
sub scrape
{
	my $http = HTTP::Tiny->new(no_proxy => '127.0.0.1');
	my %values;

	for (split /\n/, $http->get("http://$address/metrics")->{content})
	{
		my ($metric, $labels, $value) = /^sql_dsqos_(\w+)\{(.*)\} (\S+)$/ or next;
		my %label = $labels =~ /(\w+)="([^"]*)"/g;

		$values{ join ' ', $metric, grep { defined } @label{qw(stream query worker col)} } = $value;
	}
	return \%values;
}

sub scrape_until
{
	my ($key, $expected) = @_;

	for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		my $values = scrape();

		return $values if ($values->{$key} // '') eq $expected;
		usleep(100_000);
	}
	die "the exporter never gave $key = $expected\n";
}

# The exporter runs its queries in order, and this value is from the last.
my $values = scrape_until('database streams', 2);
my %expected = (
	'rows orders arrived' => 100,
	'rows orders processed' => 100,
	'rows orders failed' => 2,
	'rows orders shed' => 0,
	'rows orders missed' => 0,
	'rows held arrived' => 7,
	'rows held processed' => 0,
	'stream orders backlog' => 0,
	'stream orders deadline_seconds' => 30,
	'stream held backlog' => 7,
	'stream held max_loss' => 0.25,
	'query divide dead_letters' => 2,
	'query divide rows_out' => 98,
	'query divide failed' => 0,
	'database workers' => 1);
is($values->{$_}, $expected{$_}, $_) for sort keys %expected;

my $latency = $values->{'stream orders latency_max_seconds'};
ok($latency > 0 && $latency < 30, 'latency is in seconds');
cmp_ok(abs($values->{'database sampled_at_seconds'} - time), '<', 300, 'the sample is dated');

my %exported = map { /^(\w+) (?:.* )?(\w+)$/ ? ("$1 $2" => 1) : () } keys %{$values};
my $configured = slurp_file($config);
while ($configured =~ /name: dsqos_(\w+).*?values: \[(.*?)\]/gs)
{
	my ($metric, $columns) = ($1, $2);

	is_deeply([ grep { !$exported{"$metric $_"} } split /,\s*/, $columns ],
		[], "every value of $metric is exported");
}

$node->safe_psql('postgres', <<'SQL');
SELECT dsqos.create_stream('timed', 'at timestamptz', event_time => 'at', grace => '1 h', deadline => '50 ms');
SELECT dsqos.create_view('hours', $$SELECT date_trunc('hour', at) AS hour, count(*) FROM timed GROUP BY 1$$,
    close_column => 'hour', close_after => '1 h');
INSERT INTO timed VALUES (now() + interval '1 year');
INSERT INTO timed VALUES (now() - interval '1 day'), (NULL);
SELECT dsqos.flush();
SELECT dsqos.pause('timed');
SQL
$values = scrape_until('stream timed watermark_stalled', 1);
is_deeply([ @$values{ 'rows timed future_rows', 'query hours stragglers', 'stream held watermark_stalled' } ],
	[ 1, 2, 0 ], 'a stalled watermark, rows from the future and stragglers show');
cmp_ok(abs($values->{'stream timed watermark_lag_seconds'} - 3750), '<', 150, 'the watermark lags by the grace and the pause');

# With no slot for a worker, there is none to count.
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
is(scrape_until('database workers', 0)->{'database streams'}, 3, 'a missing worker shows');

SKIP:
{
	skip 'promtool is not installed', 1 if !on_path('promtool');
	command_ok([qw(promtool test rules contrib/prometheus/alerts_test.yml)], 'the alerts fire');
}

done_testing();
