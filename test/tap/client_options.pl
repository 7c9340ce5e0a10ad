# The client keeps psql's habits: its connection options, help and exit codes.
use strict;
use warnings;

use Dsqos qw(start_node client);
use DsqosClient qw(use_node run_client);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', extension => 0);
my ($host, $port) = ($node->host, $node->port);

use_node($node);
$node->safe_psql('postgres', q{CREATE ROLE sender LOGIN PASSWORD 'secret'; CREATE DATABASE other});
$node->safe_psql('other', 'CREATE TABLE t (who text DEFAULT user); GRANT ALL ON t TO sender');

for my $command ([], ['pipe'], ['replay'], ['top'], ['simulate'], ['robustness'])
{
	for my $option ('--help', '-?')
	{
		my $run = run_client(@{$command}, $option);
		is($run->{status}, 0, "@{$command} $option succeeds");
		like($run->{out}, qr/^Usage:\n  dsqos @{$command}/m, '... and shows the usage');
	}
	like(run_client(@{$command}, $_)->{out}, qr/^dsqos \d+\.\d+\.\d+$/, "@{$command} $_")
	  for '--version', '-V';
}

for my $case (
	[ '', qr/no command/ ],
	[ 'rplay', qr/unknown command "rplay"/ ],
	[ '-d other', qr/no command/ ],
	[ '-d other simulate', qr/unknown option -d/ ],
	[ '-d', qr/-d needs a value/ ],
	[ '--once top', qr/before the command, not --once/ ],
	[ '-qw replay t', qr/before the command, not -q/ ],
	[ 'top --wrong', qr/option --wrong/ ],
	[ 'top -x', qr/option -x/ ],
	[ 'top --sort size', qr/one of latency, backlog/ ],
	[ 'top a b c', qr/too many arguments/ ],
	[ 'pipe', qr/no stream/ ],
	[ 'pipe t file', qr/from standard input/ ],
	[ 'pipe t --tick 0', qr/--tick must be a time/ ],
	[ 'replay', qr/no stream/ ],
	[ 'replay t --rate', qr/--rate needs a value/ ],
	[ 'replay t --rate 1,000', qr/--rate must be a number/ ],
	[ 'replay t --rate nan', qr/--rate must be a number/ ],
	[ 'replay t --duration 5m', qr/--duration must be a time/ ],
	[ 'replay t --keys 1.5', qr/--keys must be a whole number/ ],
	[ 'replay t --bias 0.8', qr/need --model bmodel/ ],
	[ 'replay t --speed 2', qr/need --trace/ ],
	[ 'replay t -f x --speed 2 --rate 5', qr/--speed cannot be used/ ],
	[ 'replay t -f x --fit', qr/--fit needs --duration/ ],
	[ 'replay t --set x', qr/NAME=VALUE/ ])
{
	my $run = run_client(split ' ', $case->[0]);
	is($run->{status}, 1, "\"$case->[0]\" is a usage error");
	like($run->{err}, qr/$case->[1].*\n.*--help/, '... that names the cause and the help');
}

my @replay = qw(replay t --model bmodel --rate 10 --duration 100ms);

sub sends_as_sender
{
	my ($name, @options) = @_;

	is(run_client(@replay, @options)->{err}, '', $name);
	is($node->safe_psql('other', 'DELETE FROM t RETURNING who'), 'sender', '... sends the row');
	return;
}

{
	local $ENV{PGHOST} = PostgreSQL::Test::Utils::tempdir_short;
	local $ENV{PGPORT} = $port + 1;

	sends_as_sender('short options', '-h', $host, '-p', $port, qw(-U sender -d other));
	sends_as_sender('long options', "--host=$host", "--port=$port",
		qw(--username sender --dbname other));
	sends_as_sender('a connection string', '-d', "host=$host port=$port user=sender dbname=other");
	sends_as_sender('a URI', '-d', "postgresql://sender@/other?host=$host&port=$port");
	is(run_client('-wh', $host, "--port=$port", qw(-U sender -d wrong), @replay, qw(-d other))->{err},
		'', 'options before the command, which later ones override');
	is($node->safe_psql('other', 'DELETE FROM t RETURNING who'), 'sender', '... send the row');
	is(run_client(@{$_})->{status}, 2, "$_->[0] with no server exits with 2") for \@replay, ['top'];
}

local @ENV{qw(PGUSER PGDATABASE)} = qw(sender other);
sends_as_sender('variables');

my $run = run_client(qw(replay missing));
is($run->{status}, 3, 'a missing stream exits with 3');
like($run->{err}, qr/database "other" has no stream or table missing/, '... and is named');
$run = run_client(qw(replay pg_class));
is($run->{status}, 3, "the server's error exits with 3");
like($run->{err}, qr/permission denied/, '... and is shown');
like(run_client('top')->{err}, qr/CREATE EXTENSION dsqos/, 'top says that the extension is missing');

unlink $node->data_dir . '/pg_hba.conf';
$node->append_conf('pg_hba.conf', "local all sender scram-sha-256\nlocal all all trust");
$node->restart;
is(run_client(@replay, '-w')->{status}, 2, '-w fails without a password');

my $screen = '';
my $keys = '';
my $terminal = IPC::Run::start([ client(), qw(replay t --duration 500ms) ],
	'<pty<', \$keys, '>pty>', \$screen, '2>&1',
	IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
$terminal->pump until $screen =~ /Password: /;
$keys = "secret\n";
ok($terminal->finish, 'a password is asked for on a terminal');
unlike($screen, qr/secret/, '... and is not echoed');
like($screen, qr/\d+% +\d+ rows sent/, 'a terminal shows progress');

done_testing();
