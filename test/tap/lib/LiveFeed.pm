# Runs "dsqos pipe" with an input that stays open.  The PG* variables name its server.
package LiveFeed;

use strict;
use warnings;

use Carp qw(croak);
use Dsqos qw(client);
use DsqosClient qw(finish_client);
use Exporter qw(import);
use IO::File;
use IPC::Run;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(start_feed numbered wait_for_message end_feed);

# Takes the arguments that follow "pipe".  Print to the field "input" of the result.
sub start_feed
{
	my (@arguments) = @_;
	my $feed = { input => IO::File->new, out => '', err => '' };

	$feed->{process} = IPC::Run::start([ client(), 'pipe', @arguments ],
		'<pipe', $feed->{input}, '>', \$feed->{out}, '2>', \$feed->{err},
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	$feed->{input}->autoflush(1);
	$feed->{input}->blocking(1);
	return $feed;
}

# A line for each number, as the key "n".
sub numbered
{
	my (@numbers) = @_;

	return join '', map { qq({"n": $_}\n) } @numbers;
}

sub wait_for_message
{
	my ($feed, $pattern) = @_;

	$feed->{process}->pump until $feed->{err} =~ $pattern;
	return;
}

# Returns what DsqosClient's finish_client does.
sub end_feed
{
	my ($feed) = @_;

	close $feed->{input} or croak "cannot end the input: $!";
	return finish_client($feed);
}

1;
