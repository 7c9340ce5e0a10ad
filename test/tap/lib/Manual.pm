# Reads the manual's pages: their SQL, the results that they show, and their links.
package Manual;

use strict;
use warnings;

use Exporter qw(import);
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils qw(slurp_file);

our @EXPORT_OK = qw(sql_blocks divert_results table_rows broken_links);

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

# Rows with "|" between their values, less any padding.  NULL may be written out or left blank.
sub table_rows
{
	my (@lines) = @_;

	return [ map { join ' | ', map { s/^\s+|\s+$//gr =~ s/^NULL$//r } split /\|/, $_, -1 } @lines ];
}

# Rewrites a script so that each statement whose result is shown writes that result to a file in
# the directory.  Returns the script, whose lines keep their numbers, then { line, file, rows }
# for each "-- gives:".  One that follows no statement has a file that nothing writes.
sub divert_results
{
	my ($sql, $directory) = @_;
	my @lines = split /\n/, $sql;
	my @results;

	for my $n (0 .. $#lines)
	{
		my ($code, $row) = $lines[$n] =~ /^(.*?)--\s*gives:\s*(.*?)\s*$/ or next;
		my $file = "$directory/$n";
		my @rows = grep { length && $_ ne 'no rows' } $row;

		for my $below (length $row ? () : @lines[ $n + 1 .. $#lines ])
		{
			my ($values) = $below =~ /^\s*--(?!\s*WARNING:)(.*)/ or last;

			push @rows, $values;
		}
		$lines[ $code =~ /\S/ ? $n : $n - 1 ] =~ s/;\s*(?:--.*)?$/ \\g '$file'/;
		push @results, { line => $n + 1, file => $file, rows => table_rows(@rows) };
	}
	return (join("\n", @lines, ''), @results);
}

sub prose
{
	my ($page) = @_;

	return slurp_file($page) =~ s/^[ ]*```.*?^[ ]*```//gmsr;
}

# The anchors of a page's headings, as GitHub makes them.
sub anchors
{
	my ($page) = @_;
	my %seen;

	return map { $seen{$_}++ ? "$_-" . ($seen{$_} - 1) : $_ }
	  map { lc(s/\]\(.*?\)//gr) =~ s/[^\w -]//gr =~ tr/ /-/r } prose($page) =~ /^\#+[ ]+(.*?)[ ]*$/gm;
}

# A page's relative links that lead to no file, or to no heading in it.
sub broken_links
{
	my ($page) = @_;
	my @broken;

	for my $link (grep { !/^\w+:/ } (prose($page) =~ s/`[^`\n]*`//gr) =~ /\]\(([^)]*)\)/g)
	{
		my ($path, $anchor) = split /\#/, $link, 2;
		my $target = length $path ? dirname($page) . "/$path" : $page;

		push @broken, $link if !-e $target || (defined $anchor && !grep { $_ eq $anchor } anchors($target));
	}
	return @broken;
}

1;
