BEGIN TRANSACTION;
CREATE TABLE activity (
	id INTEGER NOT NULL, 
	repo_id BIGINT NOT NULL, 
	at DATETIME NOT NULL, 
	outcome TEXT NOT NULL, 
	text TEXT NOT NULL, 
	url TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "activity" VALUES(1,1001,'2026-12-26 14:53:30.032107','done','Opened PR 2: Disable Rope.Rotate on gfx942','http://127.0.0.1:56621/demo/widgets/pull/2');
INSERT INTO "activity" VALUES(2,1001,'2026-12-26 14:53:31.223508','done','Opened issue 3: Get Rope.Rotate passing on gfx942','http://127.0.0.1:56621/demo/widgets/issues/3');
INSERT INTO "activity" VALUES(3,1001,'2026-12-26 19:53:34.007545','done','Opened PR 4: \[release/7.0\] Disable Rope.Rotate on gfx942','http://127.0.0.1:56621/demo/widgets/pull/4');
INSERT INTO "activity" VALUES(4,1001,'2027-01-26 19:53:40.225829','done','Opened PR 5: Enable Rope.Rotate on gfx94X','http://127.0.0.1:56621/demo/widgets/pull/5');
INSERT INTO "activity" VALUES(5,1001,'2027-01-26 19:53:40.970118','done','Opened PR 6: Enable Rope.Rotate on gfx94X','http://127.0.0.1:56621/demo/widgets/pull/6');
INSERT INTO "activity" VALUES(6,1001,'2027-01-27 03:53:44.172163','done','Marked PR 5 ready: the test passes again.','http://127.0.0.1:56621/demo/widgets/pull/5');
INSERT INTO "activity" VALUES(7,1001,'2027-01-27 03:53:45.129984','done','`Rope.Rotate` is no longer switched off on `main`, or no longer exists.','http://127.0.0.1:56621/demo/widgets/pull/2');
INSERT INTO "activity" VALUES(8,1001,'2027-01-28 05:53:49.185534','done','Opened issue 7: Get Pool.Trim passing on gfx942','http://127.0.0.1:56621/demo/widgets/issues/7');
INSERT INTO "activity" VALUES(9,1001,'2027-01-28 05:53:49.648733','done','Opened PR 8: Disable Pool.Trim on gfx942','http://127.0.0.1:56621/demo/widgets/pull/8');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('001');
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('0930ac6f-4df4-4bef-a6ed-384c1d43bca8','1',1798206799000,1798206799000,'disablebot');
CREATE TABLE ci_jobs (
	id INTEGER NOT NULL, 
	repo_id BIGINT NOT NULL, 
	external_id BIGINT NOT NULL, 
	run_id BIGINT NOT NULL, 
	attempt INTEGER NOT NULL, 
	pull INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	passes INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	workflow TEXT NOT NULL, 
	name TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	sha TEXT NOT NULL, 
	branch TEXT NOT NULL, 
	url TEXT NOT NULL, 
	reading TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	fork BOOLEAN NOT NULL, 
	failed BOOLEAN NOT NULL, 
	finished_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT ci_jobs_identity UNIQUE (repo_id, source, external_id)
);
INSERT INTO "ci_jobs" VALUES(1,1001,1006,1004,1,0,1,6,'actions','CI','test (gfx942)','gfx942','1aea7bb8bc85911b63b5830c7b764d6d92749b1c','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1004/job/1006','read','test','',0,1,'2026-12-25 18:53:20.000000');
INSERT INTO "ci_jobs" VALUES(2,1001,1008,1004,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','1aea7bb8bc85911b63b5830c7b764d6d92749b1c','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1004/job/1008','read','none','',0,0,'2026-12-25 18:53:20.000000');
INSERT INTO "ci_jobs" VALUES(3,1001,1025,1023,1,0,0,7,'actions','CI','test (gfx942)','gfx942','290b62376fd48d3686ca06a896ec97df0e0a88ec','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1023/job/1025','read','none','',0,0,'2026-12-25 23:53:23.000000');
INSERT INTO "ci_jobs" VALUES(4,1001,1026,1023,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','290b62376fd48d3686ca06a896ec97df0e0a88ec','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1023/job/1026','read','none','',0,0,'2026-12-25 23:53:23.000000');
INSERT INTO "ci_jobs" VALUES(5,1001,1043,1041,1,0,1,6,'actions','CI','test (gfx942)','gfx942','ce18bb8f4906d2ecb5371ce23fdf2c07d93d4f69','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1041/job/1043','read','test','',0,1,'2026-12-26 04:53:25.000000');
INSERT INTO "ci_jobs" VALUES(6,1001,1045,1041,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','ce18bb8f4906d2ecb5371ce23fdf2c07d93d4f69','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1041/job/1045','read','none','',0,0,'2026-12-26 04:53:25.000000');
INSERT INTO "ci_jobs" VALUES(7,1001,1061,1059,1,0,0,7,'actions','CI','test (gfx942)','gfx942','d0f7c338282bcc225ce1c6fd914064a8fb204cba','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1059/job/1061','read','none','',0,0,'2026-12-26 09:53:26.000000');
INSERT INTO "ci_jobs" VALUES(8,1001,1062,1059,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','d0f7c338282bcc225ce1c6fd914064a8fb204cba','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1059/job/1062','read','none','',0,0,'2026-12-26 09:53:26.000000');
INSERT INTO "ci_jobs" VALUES(9,1001,1080,1078,1,1,1,6,'actions','CI','test (gfx942)','gfx942','68974f4b21e012d6c082d8c2c99d97e22492ce03','','http://127.0.0.1:56621/demo/widgets/actions/runs/1078/job/1080','read','test','',0,1,'2026-12-26 14:53:27.000000');
INSERT INTO "ci_jobs" VALUES(10,1001,1082,1078,1,1,0,6,'actions','CI','test (gfx90a)','gfx90a','68974f4b21e012d6c082d8c2c99d97e22492ce03','','http://127.0.0.1:56621/demo/widgets/actions/runs/1078/job/1082','read','none','',0,0,'2026-12-26 14:53:27.000000');
INSERT INTO "ci_jobs" VALUES(11,1001,1117,1115,1,2,0,6,'actions','CI','test (gfx942)','gfx942','d68be83554d977855683276ef796f2a3f5d91bfe','','http://127.0.0.1:56621/demo/widgets/actions/runs/1115/job/1117','read','none','',0,0,'2026-12-26 19:53:31.000000');
INSERT INTO "ci_jobs" VALUES(12,1001,1118,1115,1,2,0,6,'actions','CI','test (gfx90a)','gfx90a','d68be83554d977855683276ef796f2a3f5d91bfe','','http://127.0.0.1:56621/demo/widgets/actions/runs/1115/job/1118','read','none','',0,0,'2026-12-26 19:53:31.000000');
INSERT INTO "ci_jobs" VALUES(13,1001,1177,1175,1,5,0,7,'actions','CI','test (gfx942)','gfx942','4f7784088e440b2b089b818553ea1553b9536b8f','','http://127.0.0.1:56621/demo/widgets/actions/runs/1175/job/1177','read','none','',0,0,'2027-01-27 00:53:42.000000');
INSERT INTO "ci_jobs" VALUES(14,1001,1178,1175,1,5,0,6,'actions','CI','test (gfx90a)','gfx90a','4f7784088e440b2b089b818553ea1553b9536b8f','','http://127.0.0.1:56621/demo/widgets/actions/runs/1175/job/1178','read','none','',0,0,'2027-01-27 00:53:42.000000');
INSERT INTO "ci_jobs" VALUES(15,1001,1192,1175,2,5,0,7,'actions','CI','test (gfx942)','gfx942','4f7784088e440b2b089b818553ea1553b9536b8f','','http://127.0.0.1:56621/demo/widgets/actions/runs/1175/job/1192','read','none','',0,0,'2027-01-27 01:53:42.000000');
INSERT INTO "ci_jobs" VALUES(16,1001,1193,1175,2,5,0,6,'actions','CI','test (gfx90a)','gfx90a','4f7784088e440b2b089b818553ea1553b9536b8f','','http://127.0.0.1:56621/demo/widgets/actions/runs/1175/job/1193','read','none','',0,0,'2027-01-27 00:53:42.000000');
INSERT INTO "ci_jobs" VALUES(17,1001,1202,1175,3,5,0,7,'actions','CI','test (gfx942)','gfx942','4f7784088e440b2b089b818553ea1553b9536b8f','','http://127.0.0.1:56621/demo/widgets/actions/runs/1175/job/1202','read','none','',0,0,'2027-01-27 02:53:43.000000');
INSERT INTO "ci_jobs" VALUES(18,1001,1212,1175,4,5,0,7,'actions','CI','test (gfx942)','gfx942','4f7784088e440b2b089b818553ea1553b9536b8f','','http://127.0.0.1:56621/demo/widgets/actions/runs/1175/job/1212','read','none','',0,0,'2027-01-27 03:53:43.000000');
INSERT INTO "ci_jobs" VALUES(19,1001,1234,1232,1,0,1,6,'actions','CI','test (gfx942)','gfx942','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1232/job/1234','read','test','',0,1,'2027-01-27 09:53:46.000000');
INSERT INTO "ci_jobs" VALUES(20,1001,1235,1232,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1232/job/1235','read','none','',0,0,'2027-01-27 09:53:46.000000');
INSERT INTO "ci_jobs" VALUES(21,1001,1251,1249,1,0,0,7,'actions','CI','test (gfx942)','gfx942','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1249/job/1251','read','none','',0,0,'2027-01-27 14:53:47.000000');
INSERT INTO "ci_jobs" VALUES(22,1001,1252,1249,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1249/job/1252','read','none','',0,0,'2027-01-27 14:53:47.000000');
INSERT INTO "ci_jobs" VALUES(23,1001,1268,1266,1,0,1,6,'actions','CI','test (gfx942)','gfx942','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1266/job/1268','read','test','',0,1,'2027-01-27 19:53:47.000000');
INSERT INTO "ci_jobs" VALUES(24,1001,1269,1266,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1266/job/1269','read','none','',0,0,'2027-01-27 19:53:47.000000');
INSERT INTO "ci_jobs" VALUES(25,1001,1285,1283,1,0,0,7,'actions','CI','test (gfx942)','gfx942','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1283/job/1285','read','none','',0,0,'2027-01-28 00:53:48.000000');
INSERT INTO "ci_jobs" VALUES(26,1001,1286,1283,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1283/job/1286','read','none','',0,0,'2027-01-28 00:53:48.000000');
INSERT INTO "ci_jobs" VALUES(27,1001,1302,1300,1,0,1,6,'actions','CI','test (gfx942)','gfx942','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1300/job/1302','read','test','',0,1,'2027-01-28 05:53:48.000000');
INSERT INTO "ci_jobs" VALUES(28,1001,1303,1300,1,0,0,6,'actions','CI','test (gfx90a)','gfx90a','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','main','http://127.0.0.1:56621/demo/widgets/actions/runs/1300/job/1303','read','none','',0,0,'2027-01-28 05:53:48.000000');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('D3E35A81AA46A266B547CC0F9AF19A32','write',NULL,8,NULL,NULL,1,1,0.1,1798206799000,1798206799694,'disablebot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('68295643F4368828FF343805E10BA4BF','read',NULL,4,NULL,NULL,1,0,0.1,1798206799000,1798206799748,'disablebot',NULL,NULL,NULL,NULL);
CREATE TABLE records (
	repo_id BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	document TEXT NOT NULL, 
	expires_at DATETIME, 
	PRIMARY KEY (repo_id, kind, "key")
);
INSERT INTO "records" VALUES(1001,'origin','1004','{"key":"1004","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-01-29 18:53:22.414350');
INSERT INTO "records" VALUES(1001,'origin','1aea7bb8bc85911b63b5830c7b764d6d92749b1c','{"key":"1aea7bb8bc85911b63b5830c7b764d6d92749b1c","branch":"main","pull":0,"fork":false,"workflow":""}','2027-01-29 18:53:22.694345');
INSERT INTO "records" VALUES(1001,'inventory_policy','config','{"key":"config","reenable":true,"mass_failure":20}',NULL);
INSERT INTO "records" VALUES(1001,'inventory','main','{"key":"main","sha":"871cc5c670f17a40bec7114c04ac69c5a8f6fe74","lines":[["Legacy.Tiles",["gfx90a"],"cmake-gtest-filter","CMakeLists.txt",15,"","","2026-12-25T18:53:22.964849Z"],["Gemm.Tiled",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",20,"ROCM-2210: hangs since the firmware update","ROCM-2210","2026-12-25T18:53:22.964849Z"],["Scan.Prefix",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",22,"ROCM-2305: needs more LDS than the compiler grants","ROCM-2305","2026-12-25T18:53:22.964849Z"]]}',NULL);
INSERT INTO "records" VALUES(1001,'inventory_stock','main','{"key":"main","sha":"871cc5c670f17a40bec7114c04ac69c5a8f6fe74","rules":"4f53cda18c","read_at":"2027-01-27T03:53:45.332957Z","seconds":0.24507641099989996,"counts":{"2026-12-25":3,"2026-12-26":4,"2027-01-27":3},"behind":false}',NULL);
INSERT INTO "records" VALUES(1001,'origin','290b62376fd48d3686ca06a896ec97df0e0a88ec','{"key":"290b62376fd48d3686ca06a896ec97df0e0a88ec","branch":"main","pull":0,"fork":false,"workflow":""}','2027-01-29 23:53:24.252738');
INSERT INTO "records" VALUES(1001,'origin','1023','{"key":"1023","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-01-29 23:53:24.424818');
INSERT INTO "records" VALUES(1001,'origin','ce18bb8f4906d2ecb5371ce23fdf2c07d93d4f69','{"key":"ce18bb8f4906d2ecb5371ce23fdf2c07d93d4f69","branch":"main","pull":0,"fork":false,"workflow":""}','2027-01-30 04:53:25.357911');
INSERT INTO "records" VALUES(1001,'origin','1041','{"key":"1041","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-01-30 04:53:25.519944');
INSERT INTO "records" VALUES(1001,'origin','d0f7c338282bcc225ce1c6fd914064a8fb204cba','{"key":"d0f7c338282bcc225ce1c6fd914064a8fb204cba","branch":"main","pull":0,"fork":false,"workflow":""}','2027-01-30 09:53:26.538017');
INSERT INTO "records" VALUES(1001,'origin','1059','{"key":"1059","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-01-30 09:53:26.680845');
INSERT INTO "records" VALUES(1001,'origin','68974f4b21e012d6c082d8c2c99d97e22492ce03','{"key":"68974f4b21e012d6c082d8c2c99d97e22492ce03","branch":"","pull":1,"fork":false,"workflow":""}','2027-01-30 14:53:27.413647');
INSERT INTO "records" VALUES(1001,'origin','1078','{"key":"1078","branch":"","pull":1,"fork":false,"workflow":"CI"}','2027-01-30 14:53:27.546820');
INSERT INTO "records" VALUES(1001,'summary','1','{"key":"1","comment_id":1098,"digest":"6ff93cdad6","wanted":null}','2027-12-26 14:53:28.390190');
INSERT INTO "records" VALUES(1001,'disable','2','{"key":"2","wish":{"action":"disable","base":"main","items":[{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"subject":"Rope.Rotate","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true}],"reason":"","tracker":"http://127.0.0.1:56621/demo/widgets/issues/3","files":[],"jobs":["test (gfx942)"],"force":false},"url":"http://127.0.0.1:56621/demo/widgets/pull/2","branch":"disablebot/disable-Rope-Rotate-6bcfa3ca","state":"back","cause":"asked","requester":"maintainer","ask_key":"1100-a3222f2e2144","origin":1,"source":"","expires":true,"opened_at":"2026-12-26T14:53:30.057587Z","merged_at":"2026-12-26T19:53:31Z","ended_at":"2027-01-27T03:53:45.148265Z","base_files":"55c6de946f","evidence":"","failure_rate":0.6,"wait_days":0.0,"due_at":"2027-01-25T19:53:31Z","pinned":false,"probe":null,"probes":1,"failed_probes":0}','2027-04-27 03:53:45.148313');
INSERT INTO "records" VALUES(1001,'origin','d68be83554d977855683276ef796f2a3f5d91bfe','{"key":"d68be83554d977855683276ef796f2a3f5d91bfe","branch":"","pull":2,"fork":false,"workflow":""}','2027-01-30 14:53:30.242112');
INSERT INTO "records" VALUES(1001,'tracker','3','{"key":"3","digest":"7d8b1cefa7"}','2027-04-27 03:53:45.189517');
INSERT INTO "records" VALUES(1001,'origin','1115','{"key":"1115","branch":"","pull":2,"fork":false,"workflow":"CI"}','2027-01-30 19:53:31.468493');
INSERT INTO "records" VALUES(1001,'disable','4','{"key":"4","wish":{"action":"disable","base":"release/7.0","items":[{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"subject":"Rope.Rotate","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true}],"reason":"","tracker":"http://127.0.0.1:56621/demo/widgets/issues/3","files":[],"jobs":["test (gfx942)"],"force":false},"url":"http://127.0.0.1:56621/demo/widgets/pull/4","branch":"disablebot/backport-2-to-release-7-0-4aa8","state":"off","cause":"backport","requester":"","ask_key":"backport-2","origin":2,"source":"","expires":true,"opened_at":"2026-12-26T19:53:34.031508Z","merged_at":"2026-12-26T19:53:35Z","ended_at":null,"base_files":"55c6de946f","evidence":"","failure_rate":0.6,"wait_days":0.0,"due_at":"2027-01-27T03:53:45.214604Z","pinned":false,"probe":{"number":6,"url":"http://127.0.0.1:56621/demo/widgets/pull/6","branch":"disablebot/enable-Rope-Rotate-48942e46","done":false},"probes":1,"failed_probes":0}',NULL);
INSERT INTO "records" VALUES(1001,'backport','2','{"key":"2","commanded":[],"newest_commanded":false,"chosen":{"cherry-pick-candidate":["release/7.0"]},"waiting":{},"outcomes":{"release/7.0":{"kind":"opened","number":4,"url":"http://127.0.0.1:56621/demo/widgets/pull/4","files":[],"commands":"","cause":"","remarks":[],"stale":false}},"awaits_merge":false,"comment_id":1147,"digest":"f54d374412"}','2028-01-30 19:53:34.320187');
INSERT INTO "records" VALUES(1001,'origin','0e7445e8162ff4301e4afd0055a0ceaa676d193e','{"key":"0e7445e8162ff4301e4afd0055a0ceaa676d193e","branch":"","pull":4,"fork":false,"workflow":""}','2027-01-30 19:53:34.416024');
INSERT INTO "records" VALUES(1001,'origin','f206329b7d9f4f6979bae62106056cfd7e5a5a0d','{"key":"f206329b7d9f4f6979bae62106056cfd7e5a5a0d","branch":"main","pull":0,"fork":false,"workflow":""}','2027-01-30 19:53:34.730463');
INSERT INTO "records" VALUES(1001,'inventory','release/7.0','{"key":"release/7.0","sha":"1eeec15ccd5ab0332d0c6e75124884b528623c0a","lines":[["Legacy.Tiles",["gfx90a"],"cmake-gtest-filter","CMakeLists.txt",15,"","","2026-12-26T19:53:35.617476Z"],["Gemm.Tiled",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",20,"ROCM-2210: hangs since the firmware update","ROCM-2210","2026-12-26T19:53:35.617476Z"],["Scan.Prefix",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",22,"ROCM-2305: needs more LDS than the compiler grants","ROCM-2305","2026-12-26T19:53:35.617476Z"],["Rope.Rotate",["gfx94X"],"cmake-gtest-filter","CMakeLists.txt",26,"","http://127.0.0.1:56621/demo/widgets/issues/3","2026-12-26T19:53:36.720889Z"]]}',NULL);
INSERT INTO "records" VALUES(1001,'inventory_stock','release/7.0','{"key":"release/7.0","sha":"1eeec15ccd5ab0332d0c6e75124884b528623c0a","rules":"4f53cda18c","read_at":"2026-12-26T19:53:36.720889Z","seconds":0.3140131359996303,"counts":{"2026-12-26":4},"behind":false}',NULL);
INSERT INTO "records" VALUES(0,'last_success','upkeep','{"key":"upkeep","at":"2027-01-27T04:53:46.670199Z"}',NULL);
INSERT INTO "records" VALUES(1001,'probe_runs','day','{"key":"day","at":["2027-01-26T19:53:39.711461Z","2027-01-26T19:53:40.372602Z","2027-01-27T00:53:42.637528Z","2027-01-27T01:53:43.209681Z","2027-01-27T02:53:43.637090Z"]}','2027-04-27 02:53:43.637103');
INSERT INTO "records" VALUES(1001,'origin','4f7784088e440b2b089b818553ea1553b9536b8f','{"key":"4f7784088e440b2b089b818553ea1553b9536b8f","branch":"","pull":5,"fork":false,"workflow":""}','2027-03-02 19:53:41.205920');
INSERT INTO "records" VALUES(1001,'origin','c76c92c53fdeb433427e9718c103249c49cb35f0','{"key":"c76c92c53fdeb433427e9718c103249c49cb35f0","branch":"","pull":6,"fork":false,"workflow":""}','2027-03-02 19:53:41.559506');
INSERT INTO "records" VALUES(1001,'origin','1175','{"key":"1175","branch":"","pull":5,"fork":false,"workflow":"CI"}','2027-03-03 00:53:42.310769');
INSERT INTO "records" VALUES(1001,'origin','871cc5c670f17a40bec7114c04ac69c5a8f6fe74','{"key":"871cc5c670f17a40bec7114c04ac69c5a8f6fe74","branch":"main","pull":0,"fork":false,"workflow":""}','2027-03-03 03:53:45.012180');
INSERT INTO "records" VALUES(1001,'origin','1232','{"key":"1232","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-03-03 09:53:46.958883');
INSERT INTO "records" VALUES(1001,'origin','1249','{"key":"1249","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-03-03 14:53:47.539038');
INSERT INTO "records" VALUES(1001,'origin','1266','{"key":"1266","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-03-03 19:53:47.893524');
INSERT INTO "records" VALUES(1001,'origin','1283','{"key":"1283","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-03-04 00:53:48.346363');
INSERT INTO "records" VALUES(1001,'origin','1300','{"key":"1300","branch":"main","pull":0,"fork":false,"workflow":"CI"}','2027-03-04 05:53:48.698938');
INSERT INTO "records" VALUES(1001,'disable','8','{"key":"8","wish":{"action":"disable","base":"main","items":[{"test":"Pool.Trim","on":["gfx942"],"literal":true,"container":"","may_widen":false,"logged_as":[],"subject":"Pool.Trim","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true}],"reason":"flaky","tracker":"http://127.0.0.1:56621/demo/widgets/issues/7","files":[],"jobs":["test (gfx942)"],"force":false},"url":"http://127.0.0.1:56621/demo/widgets/pull/8","branch":"disablebot/disable-Pool-Trim-2a7602e2","state":"proposed","cause":"flaky","requester":"","ask_key":"flaky-1302","origin":0,"source":"","expires":true,"opened_at":"2027-01-28T05:53:49.673916Z","merged_at":null,"ended_at":null,"base_files":"55c6de946f","evidence":"f9c83954d3","failure_rate":0.6,"wait_days":0.0,"due_at":null,"pinned":false,"probe":null,"probes":0,"failed_probes":0}',NULL);
INSERT INTO "records" VALUES(1001,'origin','d0a6b86a8e617a9297f8fd42fa8d89433c29fdd0','{"key":"d0a6b86a8e617a9297f8fd42fa8d89433c29fdd0","branch":"","pull":8,"fork":false,"workflow":""}','2027-03-04 05:53:49.833519');
INSERT INTO "records" VALUES(1001,'tracker','7','{"key":"7","digest":"08c68710eb"}','2027-04-28 05:53:50.802073');
INSERT INTO "records" VALUES(0,'summary_opt_out','maintainer','{"key":"maintainer"}',NULL);
CREATE TABLE repositories (
	id BIGINT NOT NULL, 
	installation_id BIGINT NOT NULL, 
	full_name TEXT NOT NULL, 
	default_branch TEXT NOT NULL, 
	state TEXT NOT NULL, 
	private BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "repositories" VALUES(1001,1002,'demo/widgets','main','active',0);
CREATE TABLE results (
	job_id BIGINT NOT NULL, 
	repo_id BIGINT NOT NULL, 
	finished_at DATETIME NOT NULL, 
	test TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	container TEXT NOT NULL, 
	signature TEXT NOT NULL, 
	excerpt TEXT NOT NULL, 
	PRIMARY KEY (job_id, test), 
	FOREIGN KEY(job_id) REFERENCES ci_jobs (id) ON DELETE CASCADE
);
INSERT INTO "results" VALUES(1,1001,'2026-12-25 18:53:20.000000','Rope.Rotate','failed','','10e9ed51426cd7de','[ RUN      ] Rope.Rotate
widget_test.cpp:12: Failure
Value of: matches_reference(rope)
[  FAILED  ] Rope.Rotate (3 ms)');
INSERT INTO "results" VALUES(2,1001,'2026-12-25 18:53:20.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(3,1001,'2026-12-25 23:53:23.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(4,1001,'2026-12-25 23:53:23.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(5,1001,'2026-12-26 04:53:25.000000','Rope.Rotate','failed','','10e9ed51426cd7de','[ RUN      ] Rope.Rotate
widget_test.cpp:12: Failure
Value of: matches_reference(rope)
[  FAILED  ] Rope.Rotate (3 ms)');
INSERT INTO "results" VALUES(6,1001,'2026-12-26 04:53:25.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(7,1001,'2026-12-26 09:53:26.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(8,1001,'2026-12-26 09:53:26.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(9,1001,'2026-12-26 14:53:27.000000','Rope.Rotate','failed','','10e9ed51426cd7de','[ RUN      ] Rope.Rotate
widget_test.cpp:12: Failure
Value of: matches_reference(rope)
[  FAILED  ] Rope.Rotate (3 ms)');
INSERT INTO "results" VALUES(10,1001,'2026-12-26 14:53:27.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(12,1001,'2026-12-26 19:53:31.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(13,1001,'2027-01-27 00:53:42.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(14,1001,'2027-01-27 00:53:42.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(16,1001,'2027-01-27 00:53:42.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(15,1001,'2027-01-27 01:53:42.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(17,1001,'2027-01-27 02:53:43.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(18,1001,'2027-01-27 03:53:43.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(19,1001,'2027-01-27 09:53:46.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(19,1001,'2027-01-27 09:53:46.000000','Pool.Trim','failed','','8fd3e3848f5d88cc','[ RUN      ] Pool.Trim
widget_test.cpp:12: Failure
Value of: matches_reference(pool)
[  FAILED  ] Pool.Trim (3 ms)');
INSERT INTO "results" VALUES(20,1001,'2027-01-27 09:53:46.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(20,1001,'2027-01-27 09:53:46.000000','Pool.Trim','passed','','','');
INSERT INTO "results" VALUES(21,1001,'2027-01-27 14:53:47.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(21,1001,'2027-01-27 14:53:47.000000','Pool.Trim','passed','','','');
INSERT INTO "results" VALUES(22,1001,'2027-01-27 14:53:47.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(22,1001,'2027-01-27 14:53:47.000000','Pool.Trim','passed','','','');
INSERT INTO "results" VALUES(23,1001,'2027-01-27 19:53:47.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(23,1001,'2027-01-27 19:53:47.000000','Pool.Trim','failed','','8fd3e3848f5d88cc','[ RUN      ] Pool.Trim
widget_test.cpp:12: Failure
Value of: matches_reference(pool)
[  FAILED  ] Pool.Trim (3 ms)');
INSERT INTO "results" VALUES(24,1001,'2027-01-27 19:53:47.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(24,1001,'2027-01-27 19:53:47.000000','Pool.Trim','passed','','','');
INSERT INTO "results" VALUES(25,1001,'2027-01-28 00:53:48.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(25,1001,'2027-01-28 00:53:48.000000','Pool.Trim','passed','','','');
INSERT INTO "results" VALUES(26,1001,'2027-01-28 00:53:48.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(26,1001,'2027-01-28 00:53:48.000000','Pool.Trim','passed','','','');
INSERT INTO "results" VALUES(27,1001,'2027-01-28 05:53:48.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(27,1001,'2027-01-28 05:53:48.000000','Pool.Trim','failed','','8fd3e3848f5d88cc','[ RUN      ] Pool.Trim
widget_test.cpp:12: Failure
Value of: matches_reference(pool)
[  FAILED  ] Pool.Trim (3 ms)');
INSERT INTO "results" VALUES(28,1001,'2027-01-28 05:53:48.000000','Rope.Rotate','passed','','','');
INSERT INTO "results" VALUES(28,1001,'2027-01-28 05:53:48.000000','Pool.Trim','passed','','','');
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('8f568f5a-8d70-4768-97d0-8f88f566161d#1','{"namedArgs":{},"positionalArgs":[{"id":"8f568f5a-8d70-4768-97d0-8f88f566161d","event":{"repo":{"id":1001,"full_name":"demo/widgets","installation_id":1002,"default_branch":"main","private":false},"thread":{"number":1,"is_pull":true,"opener":"contributor","comment_id":1331,"review_thread":0,"url":"http://127.0.0.1:56621/demo/widgets/pull/1#issuecomment-1331","created_at":"2027-01-28T05:53:51Z","sender":"maintainer"},"body":"/status","earlier_body":""},"delivery":"8f568f5a-8d70-4768-97d0-8f88f566161d","retries":1,"created":1798206831.2649434,"patient":false,"format":1,"kind":"commented"}]}',1798206831000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('8f568f5a-8d70-4768-97d0-8f88f566161d#1','DELAYED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798206831000,1798206831000,'1',NULL,NULL,NULL,0,'write',NULL,NULL,NULL,NULL,NULL,505798519,'1001',NULL,NULL,NULL,'portable_json',1798210431265,0,0,NULL,'null',NULL,NULL,0,NULL,'20c8f163-3df9-4eb1-aff8-0364eb14aa39',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ci_jobs_by_commit ON ci_jobs (repo_id, sha);
CREATE INDEX ci_jobs_by_age ON ci_jobs (finished_at);
CREATE INDEX ci_jobs_by_branch ON ci_jobs (repo_id, branch, finished_at);
CREATE INDEX results_by_outcome ON results (repo_id, outcome, finished_at);
CREATE INDEX results_by_test ON results (repo_id, test, finished_at);
CREATE INDEX activity_by_time ON activity (repo_id, at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
