"""A stream that the model has, one that it lacks, and a view."""
import sqlalchemy as sa
from alembic import op

revision = "create"
down_revision = None


def upgrade():
    op.execute("CREATE EXTENSION dsqos")
    op.create_table(
        "clicks",
        sa.Column("page", sa.String(20)),
        sa.Column("country", sa.Text),
        sa.Column("ms", sa.Integer),
    )
    op.execute("SELECT dsqos.attach_stream('clicks')")
    op.execute("SELECT dsqos.create_stream('logins', 'who text')")
    op.execute("""SELECT dsqos.create_view('pages',
        'SELECT page, count(*) AS n, sum(ms) AS total FROM clicks GROUP BY page')""")


def downgrade():
    op.execute("SELECT dsqos.drop_query('pages')")
    op.drop_table("logins")
    op.drop_table("clicks")
    op.execute("DROP EXTENSION dsqos")
