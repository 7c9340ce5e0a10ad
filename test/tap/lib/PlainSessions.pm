# Sessions in plain SQL, to compare a view that has session_gap with.
package PlainSessions;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(in_sessions);

# A FROM item: the rows of another, whose time is "at", with the number of each one's "session"
# within its key.
sub in_sessions
{
	my ($rows, $key, $gap) = @_;

	return <<~"SQL";
		(SELECT *, count(*) FILTER (WHERE pause >= '$gap') OVER (PARTITION BY $key ORDER BY at) AS session
		 FROM (SELECT *, at - lag(at) OVER (PARTITION BY $key ORDER BY at) AS pause FROM $rows) pauses) sessions
		SQL
}

1;
