# The SQL of each page of the manual runs, in order, in a new database, gives the results that it
# shows after "-- gives:", and raises only the warnings and errors that it shows, each in a comment
# such as "-- WARNING:  message".  "-- hears:" shows the payload of a notification.
# Every relative link resolves.  PAGES='README.md docs/top.md' checks only those.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(start_node has_extension);
use Manual qw(sql_blocks divert_results table_rows broken_links);

my $node = start_node('main', extension => 0, conf => 'timezone = UTC');

# Roles and settings outlive a database, and no page may lean on another's.
sub forget_page
{
	$node->safe_psql('postgres', <<~'SQL');
		DROP DATABASE manual WITH (FORCE);
		SELECT format('DROP ROLE %I', rolname) FROM pg_roles
		WHERE rolname !~ '^pg_' AND rolname <> current_user \gexec
		ALTER SYSTEM RESET ALL;
		SELECT pg_reload_conf();
		SQL
	return;
}

sub check_sql
{
	my ($page, $sql) = @_;
	my ($script, @results) = divert_results($sql, PostgreSQL::Test::Utils::tempdir());
	my ($status, $output, $errors) = $node->psql('manual', $script, on_error_stop => 0);
	my $complaint = qr/((?:WARNING|ERROR):)\s+(.*)/;

	$errors =~ s/psql:<stdin>/$page/g;
	is($status, 0, "the SQL of $page runs to its end") or diag($errors);
	is_deeply([ $errors =~ /\b$complaint/g ], [ $sql =~ /--\s*$complaint/g ],
		"$page raises the warnings and errors that it shows")
	  or diag($errors);
	is_deeply([ $output =~ /^Asynchronous notification .* with payload "(.*)" received/gm ],
		[ $sql =~ /--\s*hears:\s+(.*)/g ], "$page hears the notifications that it shows")
	  if $sql =~ /--\s*hears:/;
	for my $result (@results)
	{
		my $rows = -e $result->{file} ? table_rows(slurp_file($result->{file}) =~ /(.*)\n/g) : ['(not run)'];

		is(join("\n", @$rows, ''), join("\n", @{ $result->{rows} }, ''), "the result at $page:$result->{line}");
	}
	return;
}

sub run_page
{
	my ($page, $sql) = @_;
	my @extensions = $sql =~ /^\s*CREATE EXTENSION (?:IF NOT EXISTS )?(\w+)/gmi;
	my @absent = grep { /^(?:hll|tdigest)$/ && !has_extension($node, $_) } @extensions;

  SKIP:
	{
		skip "$page needs @absent", 2 if @absent;

		$node->safe_psql('postgres', 'CREATE DATABASE manual');
		$node->safe_psql('manual', 'CREATE EXTENSION dsqos') if !grep { $_ eq 'dsqos' } @extensions;
		check_sql($page, $sql);
		forget_page();
	}
	return;
}

ok(scalar sql_blocks('README.md'), 'the README has an example');

# The rest of the demo's SQL needs its cluster, and creates no query.
my @demos = grep { slurp_file($_) =~ /create_(?:view|action)/ } glob 'demo/sql/*.sql';

for my $page ($ENV{PAGES} ? split ' ', $ENV{PAGES} : ('README.md', glob('docs/*.md docs/*/*.md'), @demos))
{
	my $sql = $page =~ /\.sql$/ ? slurp_file($page) : join '', sql_blocks($page);

	is(join(' ', broken_links($page)), '', "the links of $page resolve") if $page =~ /\.md$/;
	run_page($page, $sql) if $sql;
}

done_testing();
