INSERT INTO tickets SELECT held FROM public.advisory_locks;
