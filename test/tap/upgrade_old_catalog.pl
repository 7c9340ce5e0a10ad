# Today's library runs on 0.1.0's catalog and data, which are then updated.  They come
# from the kept install script and dump, so this needs no git history.
use strict;
use warnings;

use Test::More;
use DsqosClient qw(use_node run_client);
use Upgrade qw(start_restored check_update);

my $node = start_restored('0.1.0');

use_node($node);
like(run_client(qw(top --once))->{out}, qr/^\S*paused_logged +paused /m, 'dsqos top reads the old catalog');
check_update($node);

my $indexed = 0;

for my $view (split /\n/, $node->safe_psql('copied', 'SELECT view FROM dsqos.query WHERE view IS NOT NULL AND layout = 1'))
{
	my (undef, $made, $errors) = $node->psql('copied', <<~"SQL", on_error_stop => 0);
		SELECT format('SELECT ''made'' FROM dsqos.create_index(%L, %s, %L)', 'i' || attrelid::int || '_' || attnum,
		    attrelid::int, quote_ident(attname))
		FROM pg_attribute WHERE attrelid = \$\$$view\$\$::regclass \\gexec
		SELECT count(*) FROM dsqos.explain(\$\$$view\$\$);
		SQL

	unlike($errors, qr/ERROR:  (?!cannot index column|.*too long for index)|connection/, "$view is explained, and indexed or says why not");
	$indexed += $made =~ /made/;
}
cmp_ok($indexed, '>', 0, 'views of layout 1 can be indexed');

done_testing();
