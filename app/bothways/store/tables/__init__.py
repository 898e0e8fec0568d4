"""Every table. A change here needs a migration, which a test holds to these models."""

from sqlmodel import SQLModel

from bothways.store.tables import evidence, history, tenancy, work
from bothways.store.tables.columns import table_of

metadata = SQLModel.metadata

teams = table_of(tenancy.TeamRecord)
keys = table_of(tenancy.KeyRecord)
sign_ins = table_of(tenancy.SignInRecord)
receipts = table_of(tenancy.ReceiptRecord)
judges = table_of(tenancy.JudgeRecord)
usage = table_of(tenancy.UsageRecord)
latencies = table_of(tenancy.LatencyRecord)
deliveries = table_of(tenancy.DeliveryRecord)

experiments = table_of(evidence.ExperimentRecord)
cases = table_of(evidence.CaseRecord)
case_keys = table_of(evidence.CaseKeyRecord)
pairs = table_of(evidence.PairRecord)
judgements = table_of(evidence.JudgementRecord)
summaries = table_of(evidence.SummaryRecord)
reviews = table_of(evidence.ReviewRecord)
offers = table_of(evidence.OfferRecord)
suites = table_of(evidence.SuiteRecord)

runs = history.runs

batches = table_of(work.BatchRecord)
workers = table_of(work.WorkerRecord)
