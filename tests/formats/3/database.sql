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
INSERT INTO "activity" VALUES(1,1001,'2027-01-01 13:18:03.737418','done','Opened issue 2: Get Rope.Rotate passing on gfx942','http://127.0.0.1:48639/demo/widgets/issues/2');
INSERT INTO "activity" VALUES(2,1001,'2027-01-01 13:18:04.664588','done','Opened PR 3: Disable Rope.Rotate on gfx942','http://127.0.0.1:48639/demo/widgets/pull/3');
INSERT INTO "activity" VALUES(3,1001,'2027-01-01 18:18:06.584764','done','Opened PR 4: \[release/7.0\] Disable Rope.Rotate on gfx942','http://127.0.0.1:48639/demo/widgets/pull/4');
INSERT INTO "activity" VALUES(4,1001,'2027-02-01 18:18:09.963481','done','Opened PR 5: Enable Rope.Rotate on gfx94X','http://127.0.0.1:48639/demo/widgets/pull/5');
INSERT INTO "activity" VALUES(5,1001,'2027-02-01 18:18:10.199401','done','Opened PR 6: Enable Rope.Rotate on gfx94X','http://127.0.0.1:48639/demo/widgets/pull/6');
INSERT INTO "activity" VALUES(6,1001,'2027-02-03 18:18:16.588139','done','Marked PR 5 ready: the test passes again.','http://127.0.0.1:48639/demo/widgets/pull/5');
INSERT INTO "activity" VALUES(7,1001,'2027-02-03 18:18:17.183444','done','`Rope.Rotate` is no longer disabled on `main`, or no longer exists.','http://127.0.0.1:48639/demo/widgets/pull/3');
INSERT INTO "activity" VALUES(8,1001,'2027-02-03 18:18:17.657914','done','Left PR 6 to a person: CI could not show that the test passes.','http://127.0.0.1:48639/demo/widgets/pull/6');
INSERT INTO "activity" VALUES(9,1001,'2027-02-04 20:18:19.922013','done','Opened issue 7: Get Pool.Trim passing on gfx942','http://127.0.0.1:48639/demo/widgets/issues/7');
INSERT INTO "activity" VALUES(10,1001,'2027-02-04 20:18:20.127862','done','Opened PR 8: Disable Pool.Trim on gfx942','http://127.0.0.1:48639/demo/widgets/pull/8');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('004');
CREATE TABLE "ci_jobs" (
	id INTEGER NOT NULL, 
	repo_id BIGINT NOT NULL, 
	external_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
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
	provider TEXT DEFAULT ('') NOT NULL, 
	result_id BIGINT DEFAULT '0' NOT NULL, workflow_path TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT ci_jobs_identity UNIQUE (repo_id, provider, external_id)
);
INSERT INTO "ci_jobs" VALUES(1,1001,'1005','1003',1,0,1,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','3188fbb3be863ba53aa965f9c24a800454f075ec','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1003/job/1005','read','test','',0,1,'2026-12-31 17:17:56.000000','actions',1005,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(2,1001,'1006','1003',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','3188fbb3be863ba53aa965f9c24a800454f075ec','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1003/job/1006','read','none','',0,0,'2026-12-31 17:17:56.000000','actions',1006,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(3,1001,'1024','1022',1,0,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','de413549fd9679e9fefba253fed3a88907ee5062','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1022/job/1024','read','none','',0,0,'2026-12-31 22:17:59.000000','actions',1024,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(4,1001,'1025','1022',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','de413549fd9679e9fefba253fed3a88907ee5062','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1022/job/1025','read','none','',0,0,'2026-12-31 22:17:59.000000','actions',1025,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(5,1001,'1042','1040',1,0,1,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','22ee6e30ac6a7797f5729be221a82564257dbde9','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1040/job/1042','read','test','',0,1,'2027-01-01 03:18:00.000000','actions',1042,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(6,1001,'1043','1040',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','22ee6e30ac6a7797f5729be221a82564257dbde9','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1040/job/1043','read','none','',0,0,'2027-01-01 03:18:00.000000','actions',1043,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(7,1001,'1060','1058',1,0,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','0e8c0885e0834b2ca5661a1478f04ff23fc59e26','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1058/job/1060','read','none','',0,0,'2027-01-01 08:18:00.000000','actions',1060,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(8,1001,'1061','1058',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','0e8c0885e0834b2ca5661a1478f04ff23fc59e26','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1058/job/1061','read','none','',0,0,'2027-01-01 08:18:00.000000','actions',1061,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(9,1001,'1080','1078',1,1,1,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','36caf7608e111efcbc126299c2501eec99e3d2c0','','http://127.0.0.1:48639/demo/widgets/actions/runs/1078/job/1080','read','test','',0,1,'2027-01-01 13:18:01.000000','actions',1080,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(10,1001,'1081','1078',1,1,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','36caf7608e111efcbc126299c2501eec99e3d2c0','','http://127.0.0.1:48639/demo/widgets/actions/runs/1078/job/1081','read','none','',0,0,'2027-01-01 13:18:01.000000','actions',1081,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(11,1001,'1113','1111',1,3,0,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','43bda6bbcba1205c929e409fef2579dc6c5c9e41','','http://127.0.0.1:48639/demo/widgets/actions/runs/1111/job/1113','read','none','',0,0,'2027-01-01 18:18:05.000000','actions',1113,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(12,1001,'1114','1111',1,3,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','43bda6bbcba1205c929e409fef2579dc6c5c9e41','','http://127.0.0.1:48639/demo/widgets/actions/runs/1111/job/1114','read','none','',0,0,'2027-01-01 18:18:05.000000','actions',1114,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(13,1001,'1170','1168',1,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1170','read','none','',0,0,'2027-02-01 23:18:10.000000','actions',1170,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(14,1001,'1171','1168',1,5,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1171','read','none','',0,0,'2027-02-01 23:18:10.000000','actions',1171,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(15,1001,'1185','1168',2,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1185','read','none','',0,0,'2027-02-02 00:18:11.000000','actions',1185,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(16,1001,'1196','1168',3,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1196','read','none','',0,0,'2027-02-02 01:18:11.000000','actions',1196,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(17,1001,'1207','1168',4,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1207','read','none','',0,0,'2027-02-02 02:18:11.000000','actions',1207,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(18,1001,'1218','1168',5,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1218','read','none','',0,0,'2027-02-02 03:18:11.000000','actions',1218,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(19,1001,'1229','1168',6,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1229','read','none','',0,0,'2027-02-02 04:18:12.000000','actions',1229,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(20,1001,'1240','1168',7,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1240','read','none','',0,0,'2027-02-02 05:18:12.000000','actions',1240,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(21,1001,'1251','1168',8,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1251','read','none','',0,0,'2027-02-02 06:18:12.000000','actions',1251,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(22,1001,'1262','1168',9,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1262','read','none','',0,0,'2027-02-02 07:18:13.000000','actions',1262,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(23,1001,'1273','1168',10,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1273','read','none','',0,0,'2027-02-02 08:18:13.000000','actions',1273,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(24,1001,'1284','1168',11,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1284','read','none','',0,0,'2027-02-02 09:18:13.000000','actions',1284,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(25,1001,'1295','1168',12,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1295','read','none','',0,0,'2027-02-02 10:18:13.000000','actions',1295,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(26,1001,'1306','1168',13,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1306','read','none','',0,0,'2027-02-02 11:18:14.000000','actions',1306,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(27,1001,'1317','1168',14,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1317','read','none','',0,0,'2027-02-02 12:18:14.000000','actions',1317,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(28,1001,'1328','1168',15,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1328','read','none','',0,0,'2027-02-02 13:18:14.000000','actions',1328,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(29,1001,'1339','1168',16,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1339','read','none','',0,0,'2027-02-02 14:18:14.000000','actions',1339,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(30,1001,'1350','1168',17,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1350','read','none','',0,0,'2027-02-02 15:18:14.000000','actions',1350,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(31,1001,'1361','1168',18,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1361','read','none','',0,0,'2027-02-02 16:18:15.000000','actions',1361,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(32,1001,'1372','1168',19,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1372','read','none','',0,0,'2027-02-02 17:18:15.000000','actions',1372,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(33,1001,'1384','1168',20,5,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','e26613ee593fa80aa1f69327688c9435e0500e42','','http://127.0.0.1:48639/demo/widgets/actions/runs/1168/job/1384','read','none','',0,0,'2027-02-03 18:18:16.000000','actions',1384,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(34,1001,'1410','1408',1,0,1,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1408/job/1410','read','test','',0,1,'2027-02-04 00:18:17.000000','actions',1410,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(35,1001,'1411','1408',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1408/job/1411','read','none','',0,0,'2027-02-04 00:18:17.000000','actions',1411,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(36,1001,'1427','1425',1,0,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1425/job/1427','read','none','',0,0,'2027-02-04 05:18:18.000000','actions',1427,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(37,1001,'1428','1425',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1425/job/1428','read','none','',0,0,'2027-02-04 05:18:18.000000','actions',1428,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(38,1001,'1444','1442',1,0,1,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1442/job/1444','read','test','',0,1,'2027-02-04 10:18:18.000000','actions',1444,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(39,1001,'1445','1442',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1442/job/1445','read','none','',0,0,'2027-02-04 10:18:18.000000','actions',1445,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(40,1001,'1461','1459',1,0,0,7,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1459/job/1461','read','none','',0,0,'2027-02-04 15:18:18.000000','actions',1461,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(41,1001,'1462','1459',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1459/job/1462','read','none','',0,0,'2027-02-04 15:18:18.000000','actions',1462,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(42,1001,'1478','1476',1,0,1,6,'check','.github/workflows/ci.yml','test (gfx942)','gfx942','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1476/job/1478','read','test','',0,1,'2027-02-04 20:18:19.000000','actions',1478,'.github/workflows/ci.yml');
INSERT INTO "ci_jobs" VALUES(43,1001,'1479','1476',1,0,0,6,'check','.github/workflows/ci.yml','test (gfx90a)','gfx90a','fd44c1297d7667e906fe692c36109be5501fa65e','main','http://127.0.0.1:48639/demo/widgets/actions/runs/1476/job/1479','read','none','',0,0,'2027-02-04 20:18:19.000000','actions',1479,'.github/workflows/ci.yml');
CREATE TABLE disables (
	repo_id BIGINT NOT NULL, 
	number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	observed_repo_id BIGINT NOT NULL, 
	observed_branch TEXT NOT NULL, 
	edited_branch TEXT NOT NULL, 
	tracking_issue INTEGER, 
	trial_pull INTEGER, 
	due_at DATETIME, 
	document TEXT NOT NULL, 
	expires_at DATETIME, 
	unreadable BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (repo_id, number)
);
INSERT INTO "disables" VALUES(1001,3,'back',1001,'main','main',2,NULL,'2027-01-31 18:18:05.000000','{"number":3,"url":"http://127.0.0.1:48639/demo/widgets/pull/3","branch":"disablebot/disable-Rope-Rotate-6bcfa3ca","wish":{"action":"disable","observed":{"repo_id":1001,"branch":"main"},"edited":{"repo_id":1001,"branch":"main"},"items":[{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":"actions:1080"}],"framework":"gtest","really_ran":true,"ineffective":[]}],"reason":"","tracker":"http://127.0.0.1:48639/demo/widgets/issues/2","files":[],"jobs":["test (gfx942)"],"force":false,"undoing":false,"stale_xfail":false,"xfail":false,"submodule":"","pinned":"","follows":""},"applied":[{"target":{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":"actions:1080"}],"framework":"gtest","really_ran":true,"ineffective":[]},"subject":"Rope.Rotate","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true,"per_job":false}],"state":"back","revision":1,"synced_revision":1,"cause":"asked","requester":"maintainer","ask_key":"1098-a3222f2e2144","origin":1,"source":"","expires":true,"opened_at":"2027-01-01T13:18:04.681809Z","merged_at":"2027-01-01T18:18:05Z","ended_at":"2027-02-03T18:18:17.196540Z","base_files":"55c6de946f","evidence":"","move":null,"given_up":false,"failure_rate":null,"cautious_rate":0.01695239543914795,"earlier_setbacks":0,"wait_days":0.0,"due_at":"2027-01-31T18:18:05Z","pinned":false,"probe":null,"probes":1,"failed_probes":0,"in_persons_pull":false,"last_command":"","dropped":[],"lapsed":[],"restored_at":null,"arrival":null,"is_cut_off":false}','2027-05-04 18:18:17.211460',0);
INSERT INTO "disables" VALUES(1001,4,'off',1001,'release/7.0','release/7.0',2,6,'2027-02-03 18:18:17.341287','{"number":4,"url":"http://127.0.0.1:48639/demo/widgets/pull/4","branch":"disablebot/backport-3-to-release-7-0-4aa8","wish":{"action":"disable","observed":{"repo_id":1001,"branch":"release/7.0"},"edited":{"repo_id":1001,"branch":"release/7.0"},"items":[{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":""}],"framework":"gtest","really_ran":false,"ineffective":[]}],"reason":"","tracker":"http://127.0.0.1:48639/demo/widgets/issues/2","files":[],"jobs":["test (gfx942)"],"force":false,"undoing":false,"stale_xfail":false,"xfail":false,"submodule":"","pinned":"","follows":""},"applied":[{"target":{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":""}],"framework":"gtest","really_ran":false,"ineffective":[]},"subject":"Rope.Rotate","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true,"per_job":false}],"state":"off","revision":1,"synced_revision":1,"cause":"backport","requester":"","ask_key":"backport-3","origin":3,"source":"","expires":true,"opened_at":"2027-01-01T18:18:06.598229Z","merged_at":"2027-01-01T18:18:07Z","ended_at":null,"base_files":"55c6de946f","evidence":"","move":null,"given_up":false,"failure_rate":null,"cautious_rate":0.01695239543914795,"earlier_setbacks":0,"wait_days":0.0,"due_at":"2027-02-03T18:18:17.341287Z","pinned":false,"probe":{"number":6,"url":"http://127.0.0.1:48639/demo/widgets/pull/6","branch":"disablebot/enable-Rope-Rotate-48942e46","done":true,"passed":false,"opened_at":"2027-02-01T18:18:10.203957Z","bump":0,"bump_url":"","holds":[[4,"Rope.Rotate"]],"left":[],"earlier":[],"pushed_at":null},"probes":1,"failed_probes":0,"in_persons_pull":false,"last_command":"","dropped":[],"lapsed":[],"restored_at":null,"arrival":null,"is_cut_off":false}',NULL,0);
INSERT INTO "disables" VALUES(1001,8,'proposed',1001,'main','main',7,NULL,NULL,'{"number":8,"url":"http://127.0.0.1:48639/demo/widgets/pull/8","branch":"disablebot/disable-Pool-Trim-2a7602e2","wish":{"action":"disable","observed":{"repo_id":1001,"branch":"main"},"edited":{"repo_id":1001,"branch":"main"},"items":[{"test":"Pool.Trim","on":["gfx942"],"literal":true,"container":"","may_widen":false,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":"actions:1478"}],"framework":"gtest","really_ran":true,"ineffective":[]}],"reason":"flaky","tracker":"http://127.0.0.1:48639/demo/widgets/issues/7","files":[],"jobs":["test (gfx942)"],"force":false,"undoing":false,"stale_xfail":false,"xfail":false,"submodule":"","pinned":"","follows":""},"applied":[{"target":{"test":"Pool.Trim","on":["gfx942"],"literal":true,"container":"","may_widen":false,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":"actions:1478"}],"framework":"gtest","really_ran":true,"ineffective":[]},"subject":"Pool.Trim","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true,"per_job":false}],"state":"proposed","revision":1,"synced_revision":1,"cause":"flaky","requester":"","ask_key":"flaky-1478","origin":0,"source":"","expires":true,"opened_at":"2027-02-04T20:18:20.138520Z","merged_at":null,"ended_at":null,"base_files":"55c6de946f","evidence":"86d7e7d6ac","move":null,"given_up":false,"failure_rate":null,"cautious_rate":null,"earlier_setbacks":0,"wait_days":0.0,"due_at":null,"pinned":false,"probe":null,"probes":0,"failed_probes":0,"in_persons_pull":false,"last_command":"","dropped":[],"lapsed":[],"restored_at":null,"arrival":null,"is_cut_off":false}',NULL,0);
CREATE TABLE records (
	repo_id BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	document TEXT NOT NULL, 
	expires_at DATETIME, unreadable BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (repo_id, kind, "key")
);
INSERT INTO "records" VALUES(1001,'origin','1003','{"key":"1003","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-04 17:17:58.098760',0);
INSERT INTO "records" VALUES(1001,'invocation','actions:1005','{"key":"actions:1005","packed":"eJwty0EKwjAQBdC7zDrkAF7AjYsSu5NShmaigZlMSQZRxLubtu7++/z/gUVFsMQGp9vk4IFtRua5Ga29SsiNHFB55qpFqNgxS5mN6v9TsfQAQVfyQQ2NwB26LsgbBlX2Y83Sc++KHyql/Nqk1XzAuONMIn7MTLHjQndc3jsbTN8fPwY47Q=="}','2027-03-31 17:17:58.357397',0);
INSERT INTO "records" VALUES(1001,'turn','repository','{"key":"repository","holder":["proposed-a02e5318df-0563c04717a04a70",1],"gives_way":true,"wanted_by":null,"count":47}','2027-03-06 20:18:20.762546',0);
INSERT INTO "records" VALUES(1001,'pull_search','latest','{"key":"latest","since":"2027-02-03T18:18:17Z","seen":["fdf04da500","33f9fb8509","80a30ee8de"],"leads":[],"finished_at":"2027-02-03T19:18:17.774162Z"}',NULL,0);
INSERT INTO "records" VALUES(1001,'automatic_rules','config','{"key":"config","digest":"a686562e70","automatic":{"enabled":true,"flaky_failures":3,"flaky_days":14,"broken_failures":3,"broken_days":2.0,"mass_failure":20,"max_open":5,"max_per_day":3,"closed_days":30,"recovered_passes":20,"widen_to_binary":false,"widen_to_vendor":false},"dry_run":false,"never_disable":[],"release_branches":[],"job_platforms":{}}',NULL,0);
INSERT INTO "records" VALUES(1001,'origin','3188fbb3be863ba53aa965f9c24a800454f075ec','{"key":"3188fbb3be863ba53aa965f9c24a800454f075ec","branch":"main","pull":0,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-04 17:17:58.751255',0);
INSERT INTO "records" VALUES(1001,'inventory_policy','config','{"key":"config","reenable":true,"mass_failure":20,"globs":[],"listed_at":null}',NULL,0);
INSERT INTO "records" VALUES(1001,'gpu_counts','main','{"key":"main","started":"2026-12-31","named":["gfx90a","gfx950"],"changes":{"gfx94X":{"2027-01-01":1,"2027-02-03":0},"gfx95X":{"2026-12-31":2},"gfx90X":{"2026-12-31":1},"gfx9XX":{"2026-12-31":3,"2027-01-01":4,"2027-02-03":3},"gfx950":{"2026-12-31":2},"gfx942":{"2027-01-01":1,"2027-02-03":0},"gfx940":{"2027-01-01":1,"2027-02-03":0},"gfx941":{"2027-01-01":1,"2027-02-03":0},"rocm":{"2026-12-31":3,"2027-01-01":4,"2027-02-03":3},"gfx90a":{"2026-12-31":1}}}',NULL,0);
INSERT INTO "records" VALUES(1001,'inventory','main','{"key":"main","sha":"fd44c1297d7667e906fe692c36109be5501fa65e","lines":[["Legacy.Tiles",["gfx90a"],"cmake-gtest-filter","CMakeLists.txt",15,"","","2026-12-31T17:17:58.857892Z"],["Gemm.Tiled",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",20,"ROCM-2210: hangs since the firmware update","ROCM-2210","2026-12-31T17:17:58.857892Z"],["Scan.Prefix",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",22,"ROCM-2305: needs more LDS than the compiler grants","ROCM-2305","2026-12-31T17:17:58.857892Z"]],"everywhere":[],"expected_failures":[],"blames":[["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null],["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null],["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null]],"reads":{"paths":["CMakeLists.txt"],"literals":{"txt":["${WIDGETS_NEGATIVE_FILTER}","BLACKLIST","BLOCKLIST","BROKEN","Blacklist","Blocklist","Broken","DENYLIST","DISABLE","DISABLED","DISABLE_","Denylist","Disable","EXCEPT","EXCLU","EXCLUDE","Exclu","FILTER","FLAKY","Flaky","IGNORE","Ignore","LABELS","NEGATIVE","NOT_","NO_","Negative","SKIP","SKIP_","Skip","TEST","UNSUPPORTED","_DISABLED","_ENABLED","blacklist","blocklist","broken","denylist","disable","exclu","filter","flaky","ignore","negative","skip","skip_case","test"],"cpp":["# if","#if","DISABLED_","KNOWN_FAIL","NOT RUN","SKIP","Skip","[!","[.","_fail(","disabled(","return 77","return;","skip"]}}}',NULL,0);
INSERT INTO "records" VALUES(1001,'inventory_stock','main','{"key":"main","sha":"fd44c1297d7667e906fe692c36109be5501fa65e","rules":"8362cf6e6b","read_at":"2027-02-03T18:18:17.386781Z","seconds":0.039378462000968284,"counts":{"2026-12-31":3,"2027-01-01":4,"2027-02-03":3},"behind":false,"unblamed":0}',NULL,0);
INSERT INTO "records" VALUES(1001,'blame','8b38640f3b17928e4a5763138d064d86','{"key":"8b38640f3b17928e4a5763138d064d86","content":"8809f331aaf5bee62a1b55c95e355dc9ad3540f5","commits":[["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null]],"ranges":[[1,16,0],[17,27,0]],"failed_at":null}','2027-08-02 18:18:17.470130',0);
INSERT INTO "records" VALUES(1001,'origin','de413549fd9679e9fefba253fed3a88907ee5062','{"key":"de413549fd9679e9fefba253fed3a88907ee5062","branch":"main","pull":0,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-04 22:18:00.048895',0);
INSERT INTO "records" VALUES(1001,'origin','1022','{"key":"1022","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-04 22:18:00.143733',0);
INSERT INTO "records" VALUES(1001,'origin','22ee6e30ac6a7797f5729be221a82564257dbde9','{"key":"22ee6e30ac6a7797f5729be221a82564257dbde9","branch":"main","pull":0,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 03:18:00.535832',0);
INSERT INTO "records" VALUES(1001,'origin','1040','{"key":"1040","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 03:18:00.597187',0);
INSERT INTO "records" VALUES(1001,'invocation','actions:1042','{"key":"actions:1042","packed":"eJwty0EKwjAQBdC7zDrkAF7AjYsSu5NShmaigZlMSQZRxLubtu7++/z/gUVFsMQGp9vk4IFtRua5Ga29SsiNHFB55qpFqNgxS5mN6v9TsfQAQVfyQQ2NwB26LsgbBlX2Y83Sc++KHyql/Nqk1XzAuONMIn7MTLHjQndc3jsbTN8fPwY47Q=="}','2027-04-01 03:18:00.625236',0);
INSERT INTO "records" VALUES(1001,'origin','0e8c0885e0834b2ca5661a1478f04ff23fc59e26','{"key":"0e8c0885e0834b2ca5661a1478f04ff23fc59e26","branch":"main","pull":0,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 08:18:01.091644',0);
INSERT INTO "records" VALUES(1001,'origin','1058','{"key":"1058","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 08:18:01.147169',0);
INSERT INTO "records" VALUES(1001,'origin','36caf7608e111efcbc126299c2501eec99e3d2c0','{"key":"36caf7608e111efcbc126299c2501eec99e3d2c0","branch":"","pull":1,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":"2027-01-01T08:18:01Z","queued":[],"queue_branches":{}}','2027-02-05 13:18:01.452040',0);
INSERT INTO "records" VALUES(1001,'origin','1078','{"key":"1078","branch":"","pull":1,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"pull_request","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 13:18:01.567203',0);
INSERT INTO "records" VALUES(1001,'invocation','actions:1080','{"key":"actions:1080","packed":"eJwty0EKwjAQBdC7zDrkAF7AjYsSu5NShmaigZlMSQZRxLubtu7++/z/gUVFsMQGp9vk4IFtRua5Ga29SsiNHFB55qpFqNgxS5mN6v9TsfQAQVfyQQ2NwB26LsgbBlX2Y83Sc++KHyql/Nqk1XzAuONMIn7MTLHjQndc3jsbTN8fPwY47Q=="}','2027-04-01 13:18:04.701951',0);
INSERT INTO "records" VALUES(0,'recent_writes','1002','{"key":"1002","times":[1801772299.915255,1801772300.026937,1801772300.047951,1801772300.06547,1801772300.096268,1801772300.116113,1801772300.788786]}','2027-02-05 20:18:20.788824',0);
INSERT INTO "records" VALUES(1001,'summary','1','{"key":"1","comment_id":1096,"digest":"f81e3ce891","written_at":"2027-01-01T13:18:02.520943Z","wanted":null}','2028-01-01 13:18:02.521409',0);
INSERT INTO "records" VALUES(1001,'issue_index','open','{"key":"open","revision":0,"asked_at":"2027-01-01T13:18:02.594008Z","built_at":"2027-01-01T13:18:02.593964Z","since":"2027-01-01T13:18:02Z"}','2027-01-31 13:18:02.594070',0);
INSERT INTO "records" VALUES(1001,'title_convention','recent','{"key":"recent","convention":{"style":"plain","tags":[],"usual":[],"type":"test","needs_scope":false,"separator":" ","lower_case":false},"learned_at":"2027-02-04T20:18:19.998753Z"}','2027-05-05 20:18:19.999232',0);
INSERT INTO "records" VALUES(1001,'own_commit','43bda6bbcba1205c929e409fef2579dc6c5c9e41','{"key":"43bda6bbcba1205c929e409fef2579dc6c5c9e41","on_top_of":"","command":""}','2028-02-05 13:18:04.564283',0);
INSERT INTO "records" VALUES(1001,'footprints','disables','{"key":"disables","config":"a686562e70","heads":{"1001:main":{"sha":"fd44c1297d7667e906fe692c36109be5501fa65e","moved_at":"2027-02-03T18:18:17.061043Z"},"1001:release/7.0":{"sha":"4a9013a794433a93bc8d48d6a4505d276ed297ef","moved_at":"2027-01-01T18:18:08.067002Z"}},"of":{"3":{"stamp":2753104229,"meaning":"0304d90a3e","branches":["1001:main"],"paths":["CMakeLists.txt","widget_test.cpp"],"names":[],"is_touched":false,"needs_visit":false,"has_failed":false,"is_watching":true,"tried_at":null,"checked_at":"2027-02-03T18:18:17.260569Z"},"4":{"stamp":498797784,"meaning":"cac97c05a3","branches":["1001:release/7.0"],"paths":["CMakeLists.txt","widget_test.cpp"],"names":[],"is_touched":false,"needs_visit":false,"has_failed":false,"is_watching":false,"tried_at":null,"checked_at":"2027-02-03T18:18:17.344547Z"},"8":{"stamp":4240979627,"meaning":"","branches":["1001:main"],"paths":[],"names":[],"is_touched":true,"needs_visit":true,"has_failed":false,"is_watching":false,"tried_at":null,"checked_at":null}},"listed_at":null,"results":{}}','2027-05-05 20:18:20.608526',0);
INSERT INTO "records" VALUES(1001,'origin','43bda6bbcba1205c929e409fef2579dc6c5c9e41','{"key":"43bda6bbcba1205c929e409fef2579dc6c5c9e41","branch":"","pull":3,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":"2027-01-01T13:18:04Z","queued":[],"queue_branches":{}}','2027-02-05 13:18:04.851446',0);
INSERT INTO "records" VALUES(1001,'tracker','2','{"key":"2","digest":"467dc00f6d"}','2027-05-04 18:18:17.645954',0);
INSERT INTO "records" VALUES(1001,'origin','1111','{"key":"1111","branch":"","pull":3,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"pull_request","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 18:18:05.269773',0);
INSERT INTO "records" VALUES(1001,'own_commit','e80750d656b8a15d4058679feff9bdde5b81b17e','{"key":"e80750d656b8a15d4058679feff9bdde5b81b17e","on_top_of":"","command":""}','2028-02-05 18:18:06.487619',0);
INSERT INTO "records" VALUES(1001,'backport','3','{"key":"3","commanded":[],"newest_commanded":false,"chosen":{"cherry-pick-candidate":["release/7.0"]},"waiting":{},"outcomes":{"release/7.0":{"kind":"opened","number":4,"url":"http://127.0.0.1:48639/demo/widgets/pull/4","files":[],"commands":"","cause":"","remarks":[],"stale":false,"needs_workflows":false}},"awaits_merge":false,"comment_id":1142,"digest":"79d88fee43"}','2028-02-05 18:18:06.658694',0);
INSERT INTO "records" VALUES(1001,'origin','e80750d656b8a15d4058679feff9bdde5b81b17e','{"key":"e80750d656b8a15d4058679feff9bdde5b81b17e","branch":"","pull":4,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":"2027-01-01T18:18:06Z","queued":[],"queue_branches":{}}','2027-02-05 18:18:06.705043',0);
INSERT INTO "records" VALUES(1001,'origin','b516fd677b2daadf998d35414188cced91dbfc5d','{"key":"b516fd677b2daadf998d35414188cced91dbfc5d","branch":"main","pull":0,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-02-05 18:18:06.997870',0);
INSERT INTO "records" VALUES(1001,'gpu_counts','release/7.0','{"key":"release/7.0","started":"2027-01-01","named":["gfx90a","gfx94X","gfx950"],"changes":{"gfx94X":{"2027-01-01":1},"gfx95X":{"2027-01-01":2},"gfx90X":{"2027-01-01":1},"gfx9XX":{"2027-01-01":4},"gfx950":{"2027-01-01":2},"gfx942":{"2027-01-01":1},"gfx940":{"2027-01-01":1},"gfx941":{"2027-01-01":1},"rocm":{"2027-01-01":4},"gfx90a":{"2027-01-01":1}}}',NULL,0);
INSERT INTO "records" VALUES(1001,'inventory','release/7.0','{"key":"release/7.0","sha":"4a9013a794433a93bc8d48d6a4505d276ed297ef","lines":[["Legacy.Tiles",["gfx90a"],"cmake-gtest-filter","CMakeLists.txt",15,"","","2027-01-01T18:18:07.609149Z"],["Rope.Rotate",["gfx94X"],"cmake-gtest-filter","CMakeLists.txt",19,"","http://127.0.0.1:48639/demo/widgets/issues/2","2027-01-01T18:18:08.273834Z"],["Gemm.Tiled",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",24,"ROCM-2210: hangs since the firmware update","ROCM-2210","2027-01-01T18:18:07.609149Z"],["Scan.Prefix",["gfx950"],"cmake-gtest-filter","CMakeLists.txt",26,"ROCM-2305: needs more LDS than the compiler grants","ROCM-2305","2027-01-01T18:18:07.609149Z"]],"everywhere":[],"expected_failures":[],"blames":[["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null],["2027-01-01T18:18:07Z","disablebot[bot]","4a9013a794433a93bc8d48d6a4505d276ed297ef",4],["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null],["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null]],"reads":{"paths":["CMakeLists.txt"],"literals":{"txt":["${WIDGETS_NEGATIVE_FILTER}","BLACKLIST","BLOCKLIST","BROKEN","Blacklist","Blocklist","Broken","DENYLIST","DISABLE","DISABLED","DISABLE_","Denylist","Disable","EXCEPT","EXCLU","EXCLUDE","Exclu","FILTER","FLAKY","Flaky","IGNORE","Ignore","LABELS","NEGATIVE","NOT_","NO_","Negative","SKIP","SKIP_","Skip","TEST","UNSUPPORTED","_DISABLED","_ENABLED","blacklist","blocklist","broken","denylist","disable","exclu","filter","flaky","ignore","negative","skip","skip_case","test"],"cpp":["# if","#if","DISABLED_","KNOWN_FAIL","NOT RUN","SKIP","Skip","[!","[.","_fail(","disabled(","return 77","return;","skip"]}}}',NULL,0);
INSERT INTO "records" VALUES(1001,'inventory_stock','release/7.0','{"key":"release/7.0","sha":"4a9013a794433a93bc8d48d6a4505d276ed297ef","rules":"8362cf6e6b","read_at":"2027-01-01T18:18:08.273834Z","seconds":0.02354245400056243,"counts":{"2027-01-01":4},"behind":false,"unblamed":0}',NULL,0);
INSERT INTO "records" VALUES(1001,'blame','734b04582a716ce1c407009b528b28a0','{"key":"734b04582a716ce1c407009b528b28a0","content":"3ce33da8e9491fecf5c76cb2fb6437abee7442fe","commits":[["2026-12-31T12:17:56Z","maintainer","3b2b66b9a68382b7bd46be032d7b6cd3963f10f9",null],["2027-01-01T18:18:07Z","disablebot[bot]","4a9013a794433a93bc8d48d6a4505d276ed297ef",4]],"ranges":[[1,16,0],[17,20,1],[21,31,0]],"failed_at":null}','2027-06-30 18:18:08.330302',0);
INSERT INTO "records" VALUES(1001,'first_read','runs','{"key":"runs"}',NULL,0);
INSERT INTO "records" VALUES(0,'last_success','upkeep','{"key":"upkeep","at":"2027-02-03T19:18:17.860730Z"}',NULL,0);
INSERT INTO "records" VALUES(1001,'probe_runs','day','{"key":"day","at":["2027-02-03T17:18:16.073190Z"],"paid_for":{"actions:1372":"2027-02-03T17:18:16.073188Z"}}','2027-05-04 17:18:16.073409',0);
INSERT INTO "records" VALUES(1001,'own_commit','e26613ee593fa80aa1f69327688c9435e0500e42','{"key":"e26613ee593fa80aa1f69327688c9435e0500e42","on_top_of":"","command":""}','2028-03-07 18:18:09.897377',0);
INSERT INTO "records" VALUES(1001,'own_commit','b3eb71942a426bbd85d9292e48f41ad03ad9e2dc','{"key":"b3eb71942a426bbd85d9292e48f41ad03ad9e2dc","on_top_of":"","command":""}','2028-03-07 18:18:10.132606',0);
INSERT INTO "records" VALUES(1001,'origin','e26613ee593fa80aa1f69327688c9435e0500e42','{"key":"e26613ee593fa80aa1f69327688c9435e0500e42","branch":"","pull":5,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":"2027-02-01T18:18:09Z","queued":[],"queue_branches":{}}','2027-03-08 18:18:10.300113',0);
INSERT INTO "records" VALUES(1001,'origin','b3eb71942a426bbd85d9292e48f41ad03ad9e2dc','{"key":"b3eb71942a426bbd85d9292e48f41ad03ad9e2dc","branch":"","pull":6,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":"2027-02-01T18:18:10Z","queued":[],"queue_branches":{}}','2027-03-08 18:18:10.494989',0);
INSERT INTO "records" VALUES(1001,'origin','1168','{"key":"1168","branch":"","pull":5,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"pull_request","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-08 23:18:10.893899',0);
INSERT INTO "records" VALUES(1001,'origin','fd44c1297d7667e906fe692c36109be5501fa65e','{"key":"fd44c1297d7667e906fe692c36109be5501fa65e","branch":"main","pull":0,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-10 18:18:17.039987',0);
INSERT INTO "records" VALUES(1001,'watch','d509af87a7','{"key":"d509af87a7","request":{"action":"disable","observed":{"repo_id":1001,"branch":"main"},"edited":{"repo_id":1001,"branch":"main"},"items":[{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":"actions:1080"}],"framework":"gtest","really_ran":true,"ineffective":[]}],"reason":"","tracker":"http://127.0.0.1:48639/demo/widgets/issues/2","files":[],"jobs":["test (gfx942)"],"force":false,"undoing":false,"stale_xfail":false,"xfail":false,"submodule":"","pinned":"","follows":""},"change":{"target":{"test":"Rope.Rotate","on":["gfx942"],"literal":true,"container":"","may_widen":true,"logged_as":[],"jobs":[{"name":"test (gfx942)","platform":"gfx942","workflow":".github/workflows/ci.yml","log":"actions:1080"}],"framework":"gtest","really_ran":true,"ineffective":[]},"subject":"Rope.Rotate","off":["gfx94X"],"files":["CMakeLists.txt"],"widened":false,"defined":true,"per_job":false},"listed_at":"2027-01-01T18:18:05Z","since":"2027-02-03T18:18:17.194048Z","url":"http://127.0.0.1:48639/demo/widgets/pull/3","was_followed":true,"setbacks":0,"wait_days":0.0,"told":false}','2027-03-20 18:18:17.194651',0);
INSERT INTO "records" VALUES(1001,'origin','1408','{"key":"1408","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-11 00:18:18.020834',0);
INSERT INTO "records" VALUES(1001,'invocation','actions:1410','{"key":"actions:1410","packed":"eJw1y0EKAjEMBdC7ZF16AC/gxsVQZyfDEKapFpJmaIMo4t3tjLrKf5+fFywqgiU2OFwmBzdsMzLPzWjtVUJu5IDKPVctQsW+s5TZqP5+KpYeYFBlP9Ys4CDoSj6oodFf5wV5Q7/FD5VSfmzSaj5g3HEkET9mpthxoisuz50NpvcHPW447Q=="}','2027-05-05 00:18:18.072450',0);
INSERT INTO "records" VALUES(1001,'origin','1425','{"key":"1425","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-11 05:18:18.451081',0);
INSERT INTO "records" VALUES(1001,'origin','1442','{"key":"1442","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-11 10:18:18.672504',0);
INSERT INTO "records" VALUES(1001,'invocation','actions:1444','{"key":"actions:1444","packed":"eJw1y0EKAjEMBdC7ZF16AC/gxsVQZyfDEKapFpJmaIMo4t3tjLrKf5+fFywqgiU2OFwmBzdsMzLPzWjtVUJu5IDKPVctQsW+s5TZqP5+KpYeYFBlP9Ys4CDoSj6oodFf5wV5Q7/FD5VSfmzSaj5g3HEkET9mpthxoisuz50NpvcHPW447Q=="}','2027-05-05 10:18:18.707261',0);
INSERT INTO "records" VALUES(1001,'origin','1459','{"key":"1459","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-11 15:18:19.084607',0);
INSERT INTO "records" VALUES(1001,'origin','1476','{"key":"1476","branch":"main","pull":0,"fork":false,"workflow":".github/workflows/ci.yml","workflow_path":".github/workflows/ci.yml","event":"push","commit":"","since":null,"queued":[],"queue_branches":{}}','2027-03-11 20:18:19.446015',0);
INSERT INTO "records" VALUES(1001,'invocation','actions:1478','{"key":"actions:1478","packed":"eJw1y0EKAjEMBdC7ZF16AC/gxsVQZyfDEKapFpJmaIMo4t3tjLrKf5+fFywqgiU2OFwmBzdsMzLPzWjtVUJu5IDKPVctQsW+s5TZqP5+KpYeYFBlP9Ys4CDoSj6oodFf5wV5Q7/FD5VSfmzSaj5g3HEkET9mpthxoisuz50NpvcHPW447Q=="}','2027-05-05 20:18:20.150898',0);
INSERT INTO "records" VALUES(1001,'own_commit','f160318996a5ef750485a8fa36836732bc3eaff0','{"key":"f160318996a5ef750485a8fa36836732bc3eaff0","on_top_of":"","command":""}','2028-03-10 20:18:20.056473',0);
INSERT INTO "records" VALUES(1001,'noted_reasons','main','{"key":"main","tests":{"Pool.Trim":["2027-02-04T20:18:19Z","a686562e70",["b70c1bdae7"]]}}','2027-05-05 20:18:20.167124',0);
INSERT INTO "records" VALUES(1001,'origin','f160318996a5ef750485a8fa36836732bc3eaff0','{"key":"f160318996a5ef750485a8fa36836732bc3eaff0","branch":"","pull":8,"fork":false,"workflow":"","workflow_path":"","event":"","commit":"","since":"2027-02-04T20:18:20Z","queued":[],"queue_branches":{}}','2027-03-11 20:18:20.234751',0);
INSERT INTO "records" VALUES(1001,'tracker','7','{"key":"7","digest":"14d29be643"}','2027-05-05 20:18:20.806519',0);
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
	excerpt TEXT NOT NULL, runner TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (job_id, test), 
	FOREIGN KEY(job_id) REFERENCES ci_jobs (id) ON DELETE CASCADE
);
INSERT INTO "results" VALUES(1,1001,'2026-12-31 17:17:56.000000','Rope.Rotate','failed','','10e9ed51426cd7de','[ RUN      ] Rope.Rotate
widget_test.cpp:12: Failure
Value of: matches_reference(rope)
[  FAILED  ] Rope.Rotate (3 ms)','gtest');
INSERT INTO "results" VALUES(2,1001,'2026-12-31 17:17:56.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(3,1001,'2026-12-31 22:17:59.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(4,1001,'2026-12-31 22:17:59.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(5,1001,'2027-01-01 03:18:00.000000','Rope.Rotate','failed','','10e9ed51426cd7de','[ RUN      ] Rope.Rotate
widget_test.cpp:12: Failure
Value of: matches_reference(rope)
[  FAILED  ] Rope.Rotate (3 ms)','gtest');
INSERT INTO "results" VALUES(6,1001,'2027-01-01 03:18:00.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(7,1001,'2027-01-01 08:18:00.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(8,1001,'2027-01-01 08:18:00.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(9,1001,'2027-01-01 13:18:01.000000','Rope.Rotate','failed','','10e9ed51426cd7de','[ RUN      ] Rope.Rotate
widget_test.cpp:12: Failure
Value of: matches_reference(rope)
[  FAILED  ] Rope.Rotate (3 ms)','gtest');
INSERT INTO "results" VALUES(10,1001,'2027-01-01 13:18:01.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(12,1001,'2027-01-01 18:18:05.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(13,1001,'2027-02-01 23:18:10.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(14,1001,'2027-02-01 23:18:10.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(15,1001,'2027-02-02 00:18:11.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(16,1001,'2027-02-02 01:18:11.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(17,1001,'2027-02-02 02:18:11.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(18,1001,'2027-02-02 03:18:11.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(19,1001,'2027-02-02 04:18:12.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(20,1001,'2027-02-02 05:18:12.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(21,1001,'2027-02-02 06:18:12.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(22,1001,'2027-02-02 07:18:13.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(23,1001,'2027-02-02 08:18:13.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(24,1001,'2027-02-02 09:18:13.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(25,1001,'2027-02-02 10:18:13.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(26,1001,'2027-02-02 11:18:14.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(27,1001,'2027-02-02 12:18:14.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(28,1001,'2027-02-02 13:18:14.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(29,1001,'2027-02-02 14:18:14.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(30,1001,'2027-02-02 15:18:14.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(31,1001,'2027-02-02 16:18:15.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(32,1001,'2027-02-02 17:18:15.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(33,1001,'2027-02-03 18:18:16.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(34,1001,'2027-02-04 00:18:17.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(34,1001,'2027-02-04 00:18:17.000000','Pool.Trim','failed','','8fd3e3848f5d88cc','[ RUN      ] Pool.Trim
widget_test.cpp:12: Failure
Value of: matches_reference(pool)
[  FAILED  ] Pool.Trim (3 ms)','gtest');
INSERT INTO "results" VALUES(35,1001,'2027-02-04 00:18:17.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(35,1001,'2027-02-04 00:18:17.000000','Pool.Trim','passed','','','','gtest');
INSERT INTO "results" VALUES(36,1001,'2027-02-04 05:18:18.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(36,1001,'2027-02-04 05:18:18.000000','Pool.Trim','passed','','','','gtest');
INSERT INTO "results" VALUES(37,1001,'2027-02-04 05:18:18.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(37,1001,'2027-02-04 05:18:18.000000','Pool.Trim','passed','','','','gtest');
INSERT INTO "results" VALUES(38,1001,'2027-02-04 10:18:18.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(38,1001,'2027-02-04 10:18:18.000000','Pool.Trim','failed','','8fd3e3848f5d88cc','[ RUN      ] Pool.Trim
widget_test.cpp:12: Failure
Value of: matches_reference(pool)
[  FAILED  ] Pool.Trim (3 ms)','gtest');
INSERT INTO "results" VALUES(39,1001,'2027-02-04 10:18:18.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(39,1001,'2027-02-04 10:18:18.000000','Pool.Trim','passed','','','','gtest');
INSERT INTO "results" VALUES(40,1001,'2027-02-04 15:18:18.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(40,1001,'2027-02-04 15:18:18.000000','Pool.Trim','passed','','','','gtest');
INSERT INTO "results" VALUES(41,1001,'2027-02-04 15:18:18.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(41,1001,'2027-02-04 15:18:18.000000','Pool.Trim','passed','','','','gtest');
INSERT INTO "results" VALUES(42,1001,'2027-02-04 20:18:19.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(42,1001,'2027-02-04 20:18:19.000000','Pool.Trim','failed','','8fd3e3848f5d88cc','[ RUN      ] Pool.Trim
widget_test.cpp:12: Failure
Value of: matches_reference(pool)
[  FAILED  ] Pool.Trim (3 ms)','gtest');
INSERT INTO "results" VALUES(43,1001,'2027-02-04 20:18:19.000000','Rope.Rotate','passed','','','','gtest');
INSERT INTO "results" VALUES(43,1001,'2027-02-04 20:18:19.000000','Pool.Trim','passed','','','','gtest');
CREATE INDEX results_by_test ON results (repo_id, test, finished_at);
CREATE INDEX results_by_outcome ON results (repo_id, outcome, finished_at);
CREATE INDEX activity_by_time ON activity (repo_id, at);
CREATE INDEX disables_by_tracking_issue ON disables (repo_id, tracking_issue);
CREATE INDEX disables_by_trial_pull ON disables (repo_id, trial_pull);
CREATE INDEX disables_by_edited_branch ON disables (repo_id, edited_branch);
CREATE INDEX disables_by_observed_branch ON disables (observed_repo_id, observed_branch);
CREATE INDEX disables_by_state ON disables (repo_id, state, due_at);
CREATE INDEX ci_jobs_by_branch ON ci_jobs (repo_id, branch, finished_at);
CREATE INDEX ci_jobs_by_commit ON ci_jobs (repo_id, sha);
CREATE INDEX ci_jobs_by_age ON ci_jobs (finished_at);
COMMIT;
