# scripts/check-layers accepts a sound tree, and each of its rules can fail.
use strict;
use warnings;
use File::Basename qw(dirname);
use File::Path     qw(make_path);
use File::Temp     qw(tempdir);
use FindBin;
use Test::More;

my %sound = (
	'server/postgres.h' => '',
	'server/catalog/index.h' => '',
	'src/compat.h' => "#if PG_VERSION_NUM < 160000\n#endif\n",
	'src/api/module.c' => qq{#include "postgres.h"\n#include "compat.h"\n#include "base/clock.h"\n},
	'src/base/clock.h' => "/* Not GetCurrentTimestamp(). */\nextern long clock_now(void);\n",
	'src/base/clock.c' => qq{#include "base/clock.h"\nlong\nclock_now(void)\n{\n\treturn GetCurrentTimestamp();\n}\n},
	'src/core/a.h' => '',
	'src/core/b.h' => qq{#include "core/a.h"\n},
	'src/core/c.h' => qq{#include "core/b.h"\n},
	'src/sim/run.h' => qq{#include "core/a.h"\n},
	'src/cli/options.h' => qq{#include "libpq-fe.h"\n#include "sim/run.h"\n},
	'src/cli/top/top.h' => qq{#include "cli/options.h"\n},
	'src/cli/main.c' => qq{#include "cli/top/top.h"\n});

# Returns the exit status and the output for the sound tree with %extra added.
sub check
{
	my (%extra) = @_;
	my %files = (%sound, %extra);
	my $root = tempdir(CLEANUP => 1);
	for my $path (keys %files)
	{
		make_path(dirname("$root/$path"));
		open my $file, '>', "$root/$path" or die "$path: $!\n";
		print {$file} $files{$path};
		close $file or die "$path: $!\n";
	}
	open my $pipe, '-|', "$FindBin::Bin/../../scripts/check-layers", "$root/src", "$root/server" or die "$!\n";
	my $output = do { local $/ = undef; <$pipe> };
	close $pipe;
	return ($? >> 8, $output);
}

is_deeply([ check() ], [ 0, '' ], 'a sound tree passes');

for my $case (
	[ 'core/x.c', '#include "base/clock.h"', 'not in a layer below' ],
	[ 'sim/x.c', '#include "cli/options.h"', 'not in a layer below' ],
	[ 'cli/x.c', '#include "base/clock.h"', 'not in a layer below' ],
	[ 'api/x.c', '#include "sim/run.h"', 'not in a layer below' ],
	[ 'core/x.c', '#include "../base/clock.h"', 'does not start at src/' ],
	[ 'core/x.c', '#include "a.h"', 'does not start at src/' ],
	[ 'core/x.c', '#include <postgres.h>', 'core is plain C' ],
	[ 'sim/x.c', '#include "compat.h"', 'sim is plain C' ],
	[ 'cli/x.c', '#include "catalog/index.h"', 'cli is plain C' ],
	[ 'other/x.c', '', 'no known layer' ],
	[ 'catalog/index.h', '', "hides the server's header" ],
	[ 'api/x.c', '#if PG_VERSION_NUM > 1', "tests the server's version" ],
	[ 'api/x.c', 'long t = GetCurrentTimestamp();', 'only base/clock.c' ],
	[ 'core/x.h', 'extern long clock_now(void);', 'belongs in base/clock.h' ],
	[ 'core/x.c', 'long clock_now(void);', 'belongs in base/clock.h' ],
	[ 'core/a.c', '#include "core/c.h"', 'circle: core/a -> core/c -> core/b -> core/a' ],
	[ 'cli/x.c', '#include "cli/top/top.h"', 'circle: cli/ -> cli/top/ -> cli/' ])
{
	my ($path, $text, $complaint) = @$case;
	my ($status, $output) = check("src/$path" => "$text\n");
	like("$status $output", qr/\A1 .*\Q$complaint\E.*\n\z/, "$path with '$text' gets one complaint");
}

done_testing();
