# The measured Nexmark queries, read from docs/nexmark.md so that the two cannot differ.
package NexmarkQueries;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use File::Basename qw(dirname);

our @EXPORT_OK = qw(@QUERIES %VARIANTS nexmark_stream nexmark_query);

our @QUERIES = qw(q0 q2 q4 q5 q7 q9 q11 q15 q16 q17 q18 q19 q20);

# Other ways to state a query, each with the query that it stands for.
our %VARIANTS = (q7_top => 'q7');

my $PATH = dirname(__FILE__) . '/../../docs/nexmark.md';
my $PAGE = do {
	open my $file, '<', $PATH or croak "cannot read $PATH: $!";
	my $text = do { local $/ = undef; <$file> };
	close $file or croak $!;
	$text;
};

# In plain SQL, the inputs that the page makes with more than a SELECT: a change stream, and sessions.
my %PLAIN_INPUTS = (
	q7 => { top_price => 'TABLE top_prices' },
	q11 => { bidding => <<~'SQL' });
		SELECT bidder, count(*) AS bids, min(at) AS start, max(at) AS last_at
		FROM (SELECT bidder, at, count(*) FILTER (WHERE pause >= '10 s') OVER (PARTITION BY bidder ORDER BY at) AS session
		      FROM (SELECT bidder, at, at - lag(at) OVER (PARTITION BY bidder ORDER BY at) AS pause FROM bid) pauses) sessions
		GROUP BY bidder, session
		SQL

# The statement to {create} a stream, and its {columns}.
sub nexmark_stream
{
	my ($name) = @_;
	my ($create, $columns) = $PAGE =~ /^(SELECT dsqos\.create_stream\('$name',\s+'([^']+)'[^;]*);/m
	  or croak "$PATH has no stream $name";

	return { create => $create, columns => $columns };
}

# The statements to {create} a query's views, the {streams} that they read, and the same as one {select}.
sub nexmark_query
{
	my ($name) = @_;
	my ($create) = $PAGE =~ /^-- $name:[^\n]*\n(.*?);\s*^(?:-- q|```)/ms or croak "$PATH has no query $name";
	my %selects = ($create =~ /create_view\('(\w+)', \$\$(.*?)\$\$/gs, %{ $PLAIN_INPUTS{$name} // {} });
	my @inputs = grep { $_ ne $name } $create =~ /create_(?:view|change_stream)\('(\w+)'/g;
	my $with = @inputs ? 'WITH ' . join(', ', map { "$_ AS ($selects{$_})" } @inputs) : '';

	return {
		create => $create,
		streams => [ grep { $create =~ /\b(?:FROM|JOIN) $_\b/ } qw(auction bid) ],
		select => "$with $selects{$name}",
	};
}

1;
