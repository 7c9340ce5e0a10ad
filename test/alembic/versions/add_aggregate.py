"""The view gains an aggregate."""
from alembic import op

revision = "add_aggregate"
down_revision = "create"


def upgrade():
    op.execute("""SELECT dsqos.alter_query('pages',
        'SELECT page, count(*) AS n, sum(ms) AS total, max(ms) AS worst FROM clicks GROUP BY page')""")


def downgrade():
    op.execute("""SELECT dsqos.alter_query('pages',
        'SELECT page, count(*) AS n, sum(ms) AS total FROM clicks GROUP BY page')""")
