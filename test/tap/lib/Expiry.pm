# Views whose contents expire, for "make soak", and what plain SQL says that they hold.
#
# Each round sends one large group.  A ledger has the times between which its rows arrived.
package Expiry;

use strict;
use warnings;

use Exporter qw(import);
use Test::More;
use Dsqos qw(sql);

our @EXPORT_OK = qw(create_expiring_views send_round check_expiry);

my $KEPT_S = 8;
my $VISITS = 60_000;

# A row may stay too long by a step of the window or a sixteenth of retain, and by the worker's lag.
my $GRACE_S = 3;

my %EXPECTED = (
	visitors => "SELECT round, count(DISTINCT i % 50000) FROM rounds, generate_series(1, $VISITS) i",
	recent_visits => "SELECT round, sum(i % 50000) FROM rounds, generate_series(1, $VISITS) i");

sub create_expiring_views
{
	sql(<<~"SQL");
		CREATE TABLE rounds (round serial, sent timestamptz, flushed timestamptz);
		SELECT dsqos.create_stream('visits', 'round int, visitor int', logged => true);
		SELECT dsqos.create_stream('offers', 'round int', logged => true);
		SELECT dsqos.create_stream('probes', 'probe int', logged => true);
		SELECT dsqos.create_view('visitors', 'SELECT round, count(DISTINCT visitor) FROM visits GROUP BY 1',
		                         retain => '$KEPT_S s');
		SELECT dsqos.create_view('recent_visits', 'SELECT round, sum(visitor) FROM visits GROUP BY 1',
		                         window_time => '$KEPT_S s');
		SELECT dsqos.create_view('met', 'SELECT probe, round FROM probes JOIN offers ON round <= probe',
		                         window_time => '$KEPT_S s');
		SQL
	return;
}

# A probe meets the offers, of its own and earlier rounds, that are still in the join's window.
sub send_round
{
	sql(<<~"SQL");
		BEGIN;
		INSERT INTO rounds (sent) VALUES (clock_timestamp()) RETURNING round \\gset
		INSERT INTO visits SELECT :round, i % 50000 FROM generate_series(1, $VISITS) i;
		INSERT INTO offers VALUES (:round);
		INSERT INTO probes VALUES (:round);
		COMMIT;
		SELECT dsqos.flush('visits'), dsqos.flush('offers'), dsqos.flush('probes');
		UPDATE rounds SET flushed = clock_timestamp() WHERE round = :round;
		SQL
	return;
}

# Rounds on the edge of the window may be there or not.  Every other must be whole, or gone.
sub check_expiry
{
	my ($when) = @_;
	my $young = "sent > now() - interval '$KEPT_S s' + interval '$GRACE_S s'";
	my $old = "flushed < now() - interval '$KEPT_S s' - interval '$GRACE_S s'";

	for my $view (sort keys %EXPECTED)
	{
		is(sql(<<~"SQL"), 0, "exact $when: $view");
			WITH got AS (SELECT v.* FROM $view v JOIN rounds USING (round) WHERE $young OR $old),
			     expected AS ($EXPECTED{$view} WHERE $young GROUP BY round)
			SELECT count(*) FROM ((TABLE got EXCEPT ALL TABLE expected) UNION ALL
			                      (TABLE expected EXCEPT ALL TABLE got)) d
			SQL
	}
	is(sql(<<~"SQL"), 0, "exact $when: a join's window");
		SELECT count(*) FROM rounds p JOIN rounds o ON o.round <= p.round,
		    LATERAL (SELECT count(*) AS n FROM met WHERE probe = p.round AND met.round = o.round) m
		WHERE n > 1 OR (n = 0 AND p.flushed - o.sent < '$KEPT_S s') OR (n = 1 AND p.sent - o.flushed > '$KEPT_S s')
		SQL
	return;
}

1;
