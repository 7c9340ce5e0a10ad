# Reads the SQL out of the manual's pages.
package Manual;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);

our @EXPORT_OK = qw(sql_blocks);

# A page's ```sql blocks.  Each is led by blank lines in place of the prose before
# it, so that once they are joined, psql's line numbers are the page's.
sub sql_blocks
{
	my ($page) = @_;
	my $text = slurp_file($page);
	my @blocks;

	while ($text =~ /\G(.*?^[ ]*```sql[ ]*\n)(.*?)(?=^[ ]*```)/gms)
	{
		my ($prose, $sql) = ($1, $2);

		push @blocks, ($prose =~ tr/\n//cdr) . $sql;
	}
	return @blocks;
}

1;
