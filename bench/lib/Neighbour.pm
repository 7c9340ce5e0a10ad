# A light stream with a 200 ms deadline, which another stream's work must not make late.
package Neighbour;

use strict;
use warnings;

use Bench qw(:all);
use Exporter qw(import);

our @EXPORT_OK = qw(start_neighbour finish_neighbour results_table);

sub start_neighbour
{
	my ($seconds) = @_;

	sql(<<~'SQL');
		CREATE UNLOGGED TABLE neighbour_delays (delay interval);
		SELECT dsqos.create_stream('neighbour', 'n bigint, k int, sent timestamptz', deadline => '200 ms');
		SELECT dsqos.create_action('neighbour_work',
		    'INSERT INTO neighbour_delays SELECT clock_timestamp() - sent FROM neighbour')
		SQL
	return start_replay('neighbour', '--rate', 500, '--duration', $seconds);
}

# Waits for its producer, and prints how late it was.
sub finish_neighbour
{
	my ($producer) = @_;
	my $sent = finish_replay($producer)->{sent};

	sql("SELECT dsqos.flush('neighbour')");
	my $stats = row("SELECT * FROM dsqos_stats WHERE stream = 'neighbour'::regclass");

	verify("the neighbour's rows", sql('SELECT count(*) FROM neighbour_delays'), $sent);
	printf "the neighbour: %d rows, %s late (%s by the sender's clock), p99 %.1f ms, worst %.0f ms\n", $sent,
	  percent($stats->{missed} / $sent, 2),
	  percent(sql("SELECT count(*) FROM neighbour_delays WHERE delay > '200 ms'") / $sent, 2),
	  @$stats{qw(latency_p99_ms latency_max_ms)};
	target("the neighbour's late share", $stats->{missed} / $sent, '<=', 0.001);
	return;
}

sub results_table
{
	my ($view) = @_;

	return sql("SELECT format('dsqos_store.query_%s_results', id) FROM dsqos.query WHERE view = '$view'::regclass");
}

1;
