# A dump made by 0.1.0 restores into today's version, and everything in it goes on working.
use strict;
use warnings;

use Test::More;
use Dsqos qw(sql);
use Operator qw(never_crashed);
use Upgrade qw(start_restored check_stored check_functions check_mending);

my $node = start_restored();

is(sql(q{SELECT installed_version = default_version
		FROM pg_available_extensions WHERE name = 'dsqos'}), 't', 'the dump installs the newest version');
is(sql(q{SELECT has_function_privilege('analyst', 'dsqos.reserve'::regproc, 'EXECUTE')}),
	't', 'its grant on reserve holds');
check_stored($node, 'postgres', 'after a restore');
check_functions('postgres', 'after a restore');

is(sql(<<~'SQL'), 'balances', 'a wrong result would be noticed');
	BEGIN;
	UPDATE balances SET total = total + 1 WHERE k = 0;
	SELECT split_part(wrong_results(), ' ', 1);
	ROLLBACK;
	SQL

check_mending($node, 'postgres', 'after a restore');
never_crashed($node);

done_testing();
