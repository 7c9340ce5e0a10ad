# dsqos top, printed once and live in tmux: a resize, thousands of streams, and a restart.
use strict;
use warnings;

use Carp qw(croak);
use Dsqos qw(start_node wait_for client);
use DsqosClient qw(use_node run_client);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

my $node = start_node('main', extension => 0, init => [ extra => [qw(-E UTF8 --locale=C)] ]);
my $socket = PostgreSQL::Test::Utils::tempdir_short . '/tmux';
my $block = qr/\xe2\x96[\x81-\x88]/;

use_node($node);

# Without this tmux runs commands in the user's login shell, and a system user has none.
local $ENV{SHELL} = '/bin/sh';

sub tmux
{
	my (@arguments) = @_;
	my $output = '';

	IPC::Run::run([ qw(tmux -u -f /dev/null -S), $socket, @arguments ], '>', \$output, '2>&1');
	return $output;
}

END
{
	local $? = $?;
	tmux('kill-server') if $socket && -e $socket;
}

sub screen_shows
{
	my ($pattern, $name) = @_;
	my $give_up = time + $PostgreSQL::Test::Utils::timeout_default;
	my $screen;

	usleep(50_000) while ($screen = tmux(qw(capture-pane -p))) !~ $pattern && time < $give_up;
	return like($screen, $pattern, $name) || croak 'the later screens depend on this one';
}

# The views are then not on the search path.
$node->safe_psql('postgres', 'CREATE SCHEMA aside; CREATE EXTENSION dsqos SCHEMA aside');
like(run_client('top')->{out}, qr/0 streams.*No streams/s, 'an empty database');

$node->safe_psql('postgres', q{
	SELECT dsqos.create_stream('busy', 'n int', deadline => '2 min');
	SELECT dsqos.create_action('count_busy', 'SELECT count(*) FROM busy');
	SELECT dsqos.create_stream('waiting', 'n int', deadline => '250 ms');
	SELECT dsqos.create_stream(E'"odd\033[2J\n"', 'n int');
	INSERT INTO busy SELECT generate_series(1, 123);
	INSERT INTO waiting SELECT generate_series(1, 45);
	SELECT dsqos.flush()});
wait_for($node, 'SELECT count(*) > 0 FROM aside.dsqos_stats_history');

my $printed = run_client(qw(top --once --sort backlog))->{out};
like($printed, qr/^postgres: 3 streams, 0 past deadline, \d+ rows\/s, 45 waiting$/m, 'the summary');
like($printed, qr/^ +0 +\d+ +predictive +[\d.]+% .*$block/m, 'the worker and its history');
like($printed, qr/FAILED\npublic\.waiting +held +\d+ +45 +0% .* 250ms /, 'the largest backlog first');
like($printed, qr/^public\.busy +running +\d+ +0 +0% .* 120\.0s +0 +\S+ +123 +0 +0$/m, 'the counters');
like($printed, qr/^public\."odd\?\[2J\?" /m, 'control characters in a name are made harmless');
{
	local $ENV{LC_ALL} = 'C';
	unlike(run_client('top')->{out}, qr/[^\n -~]/, 'only ASCII in an ASCII locale');
}

tmux(qw(new-session -d -x 120 -y 30), client() . ' top -i 200ms --sort name; echo "exit $?"; cat');
screen_shows(qr/$block.*FAILED\n.*\npublic\.busy .*sort: name .* 1-3 of 3\n\z/s, 'the live screen');
$node->safe_psql('postgres', 'INSERT INTO waiting VALUES (46)');
screen_shows(qr/waiting +held +\d+ +46 /, '... follows the server');

$node->safe_psql('postgres', join '',
	map { "SELECT dsqos.create_stream('s' || i, 'n int') FROM generate_series($_ + 1, $_ + 500) i;" }
	  qw(0 500 1000 1500));
screen_shows(qr/2003 streams.* 1-23 of 2003\n\z/s, 'thousands of streams');
tmux(qw(send-keys End));
screen_shows(qr/s2000 .*\npublic\.waiting .*\n.* 1981-2003 of 2003\n\z/, '... scroll to the end');
tmux(qw(send-keys PPage Up));
screen_shows(qr/ 1957-1979 of 2003/, '... and back');
tmux(qw(send-keys s s));
screen_shows(qr/FAILED\npublic\.waiting .*sort: backlog/s, '... and sort');

tmux(qw(resize-window -x 54 -y 12));
screen_shows(qr/SHED +OLDEST\n.* 1-5 of 2003\n\z/s, 'a small window drops whole columns');
tmux(qw(resize-window -x 2 -y 2));
screen_shows(qr/\A\nq\n\z/, 'a tiny one is survived');
tmux(qw(resize-window -x 150 -y 40));
screen_shows(qr/FAILED\n.* 1-33 of 2003\n\z/s, 'a large one is filled');

$node->stop;
screen_shows(qr/\ARetrying: (?!.*waiting +held)/s, 'a stopped server leaves no stale figures');
$node->start;
screen_shows(qr/2003 streams/, 'it reconnects after a restart');
tmux(qw(send-keys q));
screen_shows(qr/^exit 0$/m, 'q quits');

done_testing();
